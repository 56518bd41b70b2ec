/* -e gc */
#include "event/gc.h"
#include "trigger/probe/runtime_events.h"

enum {
	MAX_OPERATIONS = 1024
};

static const struct probe_plan plan = { find_in_runtimes, explain_in_runtimes };

static void configure(G_GNUC_UNUSED const struct event *event, struct kernel *kernel)
{
	kernel_size_map(kernel, "operations", MAX_OPERATIONS);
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

static void append_length(struct profile *profile, GArray *ids, u32 length_class)
{
	g_autofree char *name =
		g_strdup_printf("[pause of %llu us or more]", shortest_of(length_class));
	uint32_t id =
		profile_add_frame(profile, &(struct frame){ FRAME_MARK, FRAME_UNSHOWN, name });

	g_array_append_val(ids, id);
}

static void name_leaf(G_GNUC_UNUSED u64 leaf, const struct raw_symbol *symbol,
		      struct profile *profile, GArray *ids)
{
	g_autofree char *kind = NULL;
	g_autofree char *reason = NULL;

	drop_collector_marks(profile, ids);
	append_mark(profile, ids, "[gc]");
	if (!symbol)
		return;

	u32 phase = symbol->first_line % (1 << PHASE_BITS);

	runtime_of_kind(symbol->runtime)->probes->name_collection(symbol, &kind, &reason);
	append_mark(profile, ids, "[%s]", kind);
	if (reason)
		append_mark(profile, ids, "[reason: %s]", reason);
	if (phase != PHASE_WHOLE)
		append_mark(profile, ids, phase == PHASE_MARKING ? "[marking]" : "[sweeping]");
	append_length(profile, ids, symbol->first_line >> PHASE_BITS);
}

const struct event_type gc_event = {
	.name = "gc",
	.values = { { "time", "microseconds" },
		    { "collections", "count" },
		    { "pauses", "count" },
		    { "running_time", "microseconds" } },
	.when_empty = "the target did not collect: record for longer",
	.trigger = &probe_trigger,
	.program = "on_collection",
	.plan = &plan,
	.configure = configure,
	.name_leaf = name_leaf,
};
