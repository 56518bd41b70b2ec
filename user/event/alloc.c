/* -e alloc */
#include "trigger/probe/runtime_events.h"
#include "wholestack.skel.h"

enum {
	/* From here on the breakpoints cost more than the walks. */
	DEFAULT_INTERVAL = 64
};

static void configure(const struct event *event, struct wholestack_bpf *bpf)
{
	probe_attach_configure(event, bpf, bpf->progs.on_alloc);
}

static bool attach(struct capture *capture, GError **error)
{
	return attach_runtime_event(capture, capture->bpf->progs.on_alloc, error);
}

static void name_leaf(struct sample_store *store, u64 leaf, GPtrArray *marks)
{
	const struct raw_symbol *symbol = store_find_symbol(store, leaf);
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
	PROBE_HOOKS,
	.name_leaf = name_leaf,
};
