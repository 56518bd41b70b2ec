/* -e page-faults, cycles and the other events that perf counts */
#include <linux/perf_event.h>

#include "trigger/trigger.h"

/* The kernel's own are counted one by one. The processor's are sampled -F times a second. */
static const struct {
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

static bool parse(struct event *event, G_GNUC_UNUSED GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		if (g_str_equal(counters[i].name, event->name))
			event->counter =
				(struct perf_counter){ counters[i].type, counters[i].config };
	return true;
}

const struct event_type software_counter_event = {
	.name = "page-faults, minor-faults, major-faults, context-switches, cpu-migrations",
	.values = { { "samples", "count" } },
	.interval = 1,
	.forgets = FORGETS_STACKS_AND_FILES,
	.when_empty = "it never happened in the target",
	.trigger = &counter_trigger,
	.program = "on_counter",
	.parse = parse,
};

const struct event_type hardware_counter_event = {
	.name = "cycles, instructions, cache-references, cache-misses, branches, branch-misses",
	.values = { { "samples", "count" }, { "events", "count" } },
	.has_frequency = true,
	.counts_events = true,
	.forgets = FORGETS_STACKS_AND_FILES,
	.when_empty = "the target used too little CPU; record for longer, or raise -F",
	.trigger = &counter_trigger,
	.program = "on_counter",
	.parse = parse,
};
