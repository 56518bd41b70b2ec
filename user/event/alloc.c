/* -e alloc */
#include "trigger/probe/runtime_events.h"

enum {
	/* From here on the breakpoints cost more than the walks. */
	DEFAULT_INTERVAL = 64
};

static const struct probe_plan plan = { find_in_runtimes, explain_in_runtimes,
					"-e malloc works for any process" };

static void configure(const struct event *event, struct kernel *kernel)
{
	*kernel_variable(kernel, u32, "alloc_has_interval") = event->has_interval;
}

static void name_leaf(G_GNUC_UNUSED u64 leaf, const struct raw_symbol *symbol,
		      struct profile *profile, GArray *ids)
{
	g_autofree char *name =
		symbol ? runtime_of_kind(symbol->runtime)->probes->name_class(symbol) : NULL;

	if (name)
		append_mark(profile, ids, "[new %s]", name);
}

const struct event_type alloc_event = {
	.name = "alloc",
	.values = { { "objects", "count" } },
	.interval = DEFAULT_INTERVAL,
	.forgets = FORGETS_STACKS,
	.when_empty = "the target made too few objects: record for longer, or lower -i",
	.trigger = &probe_trigger,
	.program = "on_alloc",
	.plan = &plan,
	.configure = configure,
	.name_leaf = name_leaf,
};
