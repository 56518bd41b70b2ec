/* -e calls */
#include "event/calls.h"
#include "trigger/probe/runtime_events.h"

static const struct probe_plan plan = {
	find_in_runtimes,
	explain_in_runtimes,
	"uprobe:FILE:SYMBOL counts the calls of a native function",
	.says_needs_early = true,
};

/* The functions that a runtime makes for itself are named as native code, in its own module. */
static bool is_called_internal_function(const struct frame *frame)
{
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
		if ((*runtime)->calls_internal_functions &&
		    g_str_equal(frame->module, (*runtime)->name))
			return frame->flags & FRAME_INTERPRETER;
	return false;
}

static bool is_function(const struct frame *frame)
{
	return frame->kind == FRAME_LANGUAGE || is_called_internal_function(frame) ||
	       (frame->kind == FRAME_MARK && g_str_equal(frame->name, "[unnamed]"));
}

/* Native frames would only show how the probe was reached, and set each caller apart by that. */
static void name_leaf(u64 leaf, G_GNUC_UNUSED const struct raw_symbol *symbol,
		      struct profile *profile, GArray *ids)
{
	bool drops_function = leaf == LEAF_RETURNING;

	for (guint i = ids->len; i--;) {
		const struct frame *frame = profile_frame(profile, g_array_index(ids, uint32_t, i));

		if (is_function(frame) ? drops_function : frame->kind != FRAME_MARK)
			g_array_remove_index(ids, i);
		drops_function &= !is_function(frame);
	}
}

const struct event_type calls_event = {
	.name = "calls",
	.values = { { "calls", "count" }, { "time", "microseconds" } },
	.interval = 1,
	.when_empty = "the target called no function",

	.trigger = &probe_trigger,
	.program = "on_call",
	.plan = &plan,
	.name_leaf = name_leaf,
};
