/* -e wall, offcpu, gvl and lock: one account of threads, read four ways. */
#include "runtime/probes.h"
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

static bool has_gvl(const struct runtime *runtime, G_GNUC_UNUSED const void *context)
{
	return runtime->gvl_name;
}

static bool name_runtimes_with_gvl(struct event *event, G_GNUC_UNUSED GError **error)
{
	g_autofree char *titles = runtime_titles(has_gvl, NULL);

	event->when_empty = event->details = g_strdup_printf(
		"no %s thread waited for its interpreter's lock; -e wall shows what they did",
		titles);
	return true;
}

const struct event_type gvl_event = {
	WAIT_EVENT(gvl),
	.states = 1 << STATE_GVL,
	.parse = name_runtimes_with_gvl,
};

const struct event_type lock_event = {
	WAIT_EVENT(lock),
	.states = 1 << STATE_LOCK,
	.when_empty = "no thread had to sleep for a lock; -e wall shows what they did",
};
