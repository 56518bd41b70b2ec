/* -e gc */
#include "trigger/probe/runtime_events.h"
#include "wholestack.skel.h"

enum {
	MAX_OPERATIONS = 1024
};

static void configure(const struct event *event, struct wholestack_bpf *bpf)
{
	probe_attach_configure(event, bpf, bpf->progs.on_collection);
	bpf_map__set_max_entries(bpf->maps.operations, MAX_OPERATIONS);
}

static bool attach(struct capture *capture, GError **error)
{
	return attach_runtime_event(capture, capture->bpf->progs.on_collection, error);
}

static void add_mark(struct profile *profile, GArray *ids, unsigned flags, const char *before,
		     const char *text)
{
	g_autofree char *name = g_strconcat("[", before, text, "]", NULL);
	uint32_t id = profile_add_frame(profile, &(struct frame){ FRAME_MARK, flags, name });

	g_array_append_val(ids, id);
}

/* The shortest length in the class, in microseconds. */
static u64 shortest_of(u32 length_class)
{
	u32 doublings = MAX(length_class >> LENGTH_CLASS_BITS, 1) - 1;

	return (u64)(length_class - (doublings << LENGTH_CLASS_BITS)) << doublings;
}

/* The walker's own marks tell of the moment before the pause. */
static void drop_collector_marks(const struct profile *profile, GArray *ids)
{
	static const char *const marks[] = { "[gc]", "[marking]", "[sweeping]", NULL };

	for (guint i = ids->len; i--;) {
		const struct frame *frame = profile_frame(profile, g_array_index(ids, uint32_t, i));

		if (frame->kind == FRAME_LANGUAGE)
			break;
		if (frame->kind == FRAME_MARK && g_strv_contains(marks, frame->name))
			g_array_remove_index(ids, i);
	}
}

static void shape_stack(struct sample_store *store, u64 leaf, struct profile *profile, GArray *ids)
{
	const struct raw_symbol *symbol = store_find_symbol(store, leaf);
	g_autofree char *kind = NULL;
	g_autofree char *reason = NULL;

	drop_collector_marks(profile, ids);
	add_mark(profile, ids, 0, "", "gc");
	if (!symbol)
		return;

	u32 phase = symbol->first_line % (1 << PHASE_BITS);
	g_autofree char *length =
		g_strdup_printf("%llu us or more", shortest_of(symbol->first_line >> PHASE_BITS));

	runtime_probes_for(symbol->runtime)->name_collection(symbol, &kind, &reason);
	add_mark(profile, ids, 0, "", kind);
	if (reason)
		add_mark(profile, ids, 0, "reason: ", reason);
	if (phase != PHASE_WHOLE)
		add_mark(profile, ids, 0, "", phase == PHASE_MARKING ? "marking" : "sweeping");
	add_mark(profile, ids, FRAME_UNSHOWN, "pause of ", length);
}

const struct event_type gc_event = {
	.name = "gc",
	.values = { { "time", "microseconds" },
		    { "collections", "count" },
		    { "pauses", "count" },
		    { "running_time", "microseconds" } },
	.when_empty = "the target did not collect: record for longer",
	.configure = configure,
	.attach = attach,
	PROBE_HOOKS,
	.shape_stack = shape_stack,
};
