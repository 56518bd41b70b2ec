/* -e cpu */
#include "trigger/scheduler/wait_marks.h"
#include "trigger/trigger.h"

#define CPU_EVENT                                                                                  \
	.name = "cpu", .values = { { "samples", "count" } }, .has_frequency = true,                \
	.when_empty = "the target used too little CPU; record for longer, or raise -F",            \
	.with_timeline = &timeline_event

/* It counts no state's time, and so counts ticks. */
static const struct event_type timeline_event = {
	CPU_EVENT,
	.forgets = FORGETS_STACKS,
	.trigger = &scheduler_trigger,
	.name_leaf = name_wait,
};

static void configure(const struct event *event, struct kernel *kernel)
{
	*kernel_variable(kernel, u64, "tick_period_ns") = 1000000000 / event->frequency;
}

const struct event_type cpu_event = {
	CPU_EVENT,
	.forgets = FORGETS_STACKS_AND_FILES,
	.trigger = &timer_trigger,
	.program = "on_tick",
	.configure = configure,
};
