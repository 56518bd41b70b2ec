/* -e wall, offcpu, gvl and lock: one account of threads, read four ways. */
#include "trigger/scheduler/wait_marks.h"
#include "trigger/trigger.h"

#define WAIT_EVENT(word)                                                                           \
	.name = #word, .values = { { "time", "microseconds" }, { "waits", "count" } },             \
	.forgets = FORGETS_STACKS, .has_frequency = true, .with_timeline = &word##_event,          \
	.trigger = &scheduler_trigger, .name_leaf = name_wait

const struct event_type wall_event = {
	WAIT_EVENT(wall),
	.states = ALL_STATES,
	.when_empty = "the target was gone before it had waited, or met a tick of the timer",
};

const struct event_type offcpu_event = {
	WAIT_EVENT(offcpu),
	.states = ALL_STATES & ~(1 << STATE_RUNNING),
	.when_empty = "no thread left the CPU",
};

const struct event_type gvl_event = {
	WAIT_EVENT(gvl),
	.states = 1 << STATE_GVL,
	.when_empty = "no thread waited for its interpreter's lock; -e wall shows what they did",
};

const struct event_type lock_event = {
	WAIT_EVENT(lock),
	.states = 1 << STATE_LOCK,
	.when_empty = "no thread had to sleep for a lock; -e wall shows what they did",
};
