/* The triggers that are perf events: timers, counters and tracepoints. */
#include <errno.h>

#include "kernel/cpu_events.h"
#include "kernel/tracefs.h"
#include "trigger/hits.h"

struct perf_trigger {
	/* NULL for a tracepoint, whose program runs on all CPUs. */
	struct cpu_events *cpus;
	/* All zeros for a timer. */
	struct hit_meter meter;
};

static void *keep(struct perf_trigger trigger)
{
	return g_memdup2(&trigger, sizeof(trigger));
}

static void *attach_timer(const struct trigger_options *options, GError **error)
{
	const struct event *event = options->event;
	struct cpu_events *timers =
		cpu_timers_new(options->kernel, event->type->program, event->frequency, error);

	return timers ? keep((struct perf_trigger){ timers }) : NULL;
}

/* With -F it is sampled that often, and otherwise each count is a hit. */
static void *attach_counter(const struct trigger_options *options, GError **error)
{
	const struct event *event = options->event;
	bool sampled = event->type->has_frequency;
	struct perf_trigger trigger;
	struct perf_event_attr settings = {
		.size = sizeof(settings),
		.type = event->counter.type,
		.config = event->counter.config,
		.freq = sampled,
		.sample_period = sampled ? event->frequency : 1,
		.disabled = true,
	};

	if (!hits_attach(&trigger.meter, options, KERNEL_HIT_NS, error))
		return NULL;
	trigger.cpus = cpu_events_new(options->kernel, event->type->program, &settings);
	if (trigger.cpus)
		return keep(trigger);
	if (errno == ENOENT || errno == EOPNOTSUPP)
		(void)failed(error,
			     "this machine has no counter of %s that can interrupt, as is usual "
			     "in a virtual one: use -e cpu",
			     event->name);
	else
		(void)failed(error, "cannot count %s: %s%s", event->name, g_strerror(errno),
			     errno == EINVAL && sampled ? ": lower -F" : "");
	return NULL;
}

static void *attach_tracepoint(const struct trigger_options *options, GError **error)
{
	const struct event *event = options->event;
	struct perf_trigger trigger = { 0 };

	if (!hits_attach(&trigger.meter, options, KERNEL_HIT_NS, error))
		return NULL;
	if (kernel_attach_to_perf_event(options->kernel, event->type->program,
					open_trace_event(event->counter.config, -1, false)))
		return keep(trigger);
	(void)failed(error, "cannot attach to %s: %s", event->name, g_strerror(errno));
	return NULL;
}

static void free_trigger(void *trigger)
{
	g_clear_pointer(&((struct perf_trigger *)trigger)->cpus, cpu_events_free);
	g_free(trigger);
}

static void poll_trigger(void *trigger)
{
	struct perf_trigger *self = trigger;

	if (self->cpus)
		cpu_events_revive(self->cpus);
	if (self->meter.counts)
		hits_poll(&self->meter);
}

static bool stop(void *trigger, G_GNUC_UNUSED GError **error)
{
	hits_stop(&((struct perf_trigger *)trigger)->meter);
	return true;
}

const struct trigger_type timer_trigger = {
	.attach = attach_timer,
	.free = free_trigger,
	.poll = poll_trigger,
};

const struct trigger_type counter_trigger = {
	.configure = hits_configure,
	.attach = attach_counter,
	.free = free_trigger,
	.poll = poll_trigger,
	.stop = stop,
};

const struct trigger_type tracepoint_trigger = {
	.configure = hits_configure,
	.attach = attach_tracepoint,
	.free = free_trigger,
	.poll = poll_trigger,
	.stop = stop,
};
