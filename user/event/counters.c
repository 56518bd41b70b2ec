/* -e page-faults, cycles and the other events that perf counts */
#include <errno.h>

#include "kernel/cpu_events.h"
#include "trigger/hit_cost.h"
#include "wholestack.skel.h"

/* The kernel's own are counted one by one. The processor's are sampled -F times a second. */
static const struct counter {
	const char *name;
	u32 type;
	u64 config;
} counters[] = {
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
};

static const struct counter *find_counter(const char *name, u32 type)
{
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		if (counters[i].type == type && g_str_equal(counters[i].name, name))
			return &counters[i];
	return NULL;
}

static bool is_software(const char *name)
{
	return find_counter(name, PERF_TYPE_SOFTWARE);
}

static bool is_hardware(const char *name)
{
	return find_counter(name, PERF_TYPE_HARDWARE);
}

static void configure(const struct event *event, struct wholestack_bpf *bpf)
{
	hit_cost_configure(event, bpf, bpf->progs.on_counter);
}

static bool cannot_count(const struct event *event, GError **error)
{
	if (errno == ENOENT || errno == EOPNOTSUPP)
		return failed(error,
			      "this machine has no counter of %s that can interrupt, as is usual "
			      "in a virtual one: use -e cpu",
			      event->name);
	return failed(error, "cannot count %s: %s%s", event->name, g_strerror(errno),
		      errno == EINVAL && event->type->has_frequency ? ": lower -F" : "");
}

static bool attach(struct capture *capture, GError **error)
{
	const struct event *event = capture->event;
	bool sampled = event->type->has_frequency;
	const struct counter *counter =
		find_counter(event->name, sampled ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE);
	struct perf_event_attr settings = {
		.size = sizeof(settings),
		.type = counter->type,
		.config = counter->config,
		.freq = sampled,
		.sample_period = sampled ? event->frequency : 1,
		.disabled = true,
	};

	return attach_on_each_cpu(capture, &settings, capture->bpf->progs.on_counter) ||
	       cannot_count(event, error);
}

/* A sample stands for a number of events, and not for a time. */
static void forget_period(G_GNUC_UNUSED struct capture *capture, struct profile *profile)
{
	profile->period_ns = 0;
}

const struct event_type software_counter_event = {
	.name = "page-faults",
	.usage = "page-faults, minor-faults, major-faults, context-switches, cpu-migrations",
	.answers_to = is_software,
	.values = { { "samples", "count" } },
	.interval = 1,
	.forgets = FORGETS_STACKS_AND_FILES,
	.when_empty = "it never happened in the target",
	.configure = configure,
	.attach = attach,
	.poll = hit_cost_poll,
	.stop = hit_cost_stop,
};

const struct event_type hardware_counter_event = {
	.name = "cycles",
	.usage = "cycles, instructions, cache-references, cache-misses, branches, branch-misses",
	.answers_to = is_hardware,
	.values = { { "samples", "count" }, { "events", "count" } },
	.has_frequency = true,
	.forgets = FORGETS_STACKS_AND_FILES,
	.when_empty = "the target used too little CPU; record for longer, or raise -F",
	.configure = configure,
	.attach = attach,
	.stop = hit_cost_stop,
	.annotate = forget_period,
};
