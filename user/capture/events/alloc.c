/* -e alloc */
#include "capture/probes/runtime_events.h"
#include "wholestack.skel.h"

enum {
	/* From here on the breakpoints cost more than the walks. */
	DEFAULT_INTERVAL = 64
};

static void configure(const struct event *event, struct wholestack_bpf *bpf)
{
	planter_configure(event, bpf, bpf->progs.on_alloc);
}

static bool attach(struct capture *capture, GError **error)
{
	return attach_runtime_event(capture, capture->bpf->progs.on_alloc, error);
}

static void name_leaf(struct harvest *harvest, u64 leaf, GPtrArray *marks)
{
	const struct raw_symbol *symbol = harvest_find_symbol(harvest, leaf);
	g_autofree char *name =
		symbol ? runtime_probes_for(symbol->runtime)->name_class(symbol) : NULL;

	if (name)
		g_ptr_array_add(marks, g_strdup_printf("[new %s]", name));
}

const struct event_type alloc_event = {
	.name = "alloc",
	.values = { { "objects", "count" } },
	.interval = DEFAULT_INTERVAL,
	.forgets = FORGETS_STACKS,
	.when_empty = "the target made too few objects: record for longer, or lower -i",
	.configure = configure,
	.attach = attach,
	PLANTER_HOOKS,
	.name_leaf = name_leaf,
};
