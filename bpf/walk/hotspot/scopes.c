/* The debug information of an nmethod: which methods, inlined in each other, run at an address. */
#include "walk/hotspot/hotspot.h"

enum {
	MAX_HALVINGS = 24
};

/* PcDescs are sorted. The answer's index stays in low to high. */
static ALWAYS_INLINE int halve(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);

	if (state->low >= state->high)
		return STEP_DONE;

	u64 middle = (state->low + state->high) / 2;
	u64 desc = state->cursor + middle * hotspot_layout(w)->desc_bytes;

	if ((s32)hotspot_get(w, desc, hotspot_at(w)->desc_pc) < (s64)state->wanted)
		state->low = middle + 1;
	else
		state->high = middle;
	return STEP_ON;
}

DEFINE_LOOP(search_descs, halve)

WALKER u64 hotspot_find_desc(struct walk *w, u64 pc)
{
	if (!w)
		return 0;

	const struct hotspot_fields *at = hotspot_at(w);
	struct hotspot_state *state = hotspot_state(w);
	u64 desc_bytes = hotspot_layout(w)->desc_bytes;

	state->wanted = pc - hotspot_place(w, at->code);
	state->cursor = hotspot_place(w, at->pc_descs);

	u64 count = (hotspot_place(w, at->pc_descs_end) - state->cursor) / desc_bytes;

	state->low = 0;
	state->high = count;
	search_descs(w, MAX_HALVINGS);
	if (state->low != state->high || state->low == count)
		return 0;
	return state->cursor + state->low * desc_bytes;
}

WALKER u32 hotspot_read_scope(struct walk *w)
{
	if (!w)
		return 0;

	const struct hotspot_fields *at = hotspot_at(w);
	struct hotspot_state *state = hotspot_state(w);

	if (!state->scope) {
		state->method = hotspot_blob_get(w, at->compiled_method);
		state->bci = HOTSPOT_NO_BCI;
		return 0;
	}
	state->cursor = hotspot_place(w, at->scopes) + state->scope;

	u32 outer = hotspot_next_number(w);
	u64 index = hotspot_next_number(w);
	/* Both count from 1. A bci of -1 is the entry of a synchronized method. */
	u32 bci = hotspot_next_number(w) - 1;

	state->method = hotspot_word(w, hotspot_place(w, at->metadata) + (index - 1) * 8);
	state->bci = bci < HOTSPOT_NO_BCI ? bci : HOTSPOT_NO_BCI;
	/* An outer scope is written first, so no chain of them can loop. */
	if (outer < state->scope && index)
		return outer;
	w->fault = true;
	return 0;
}
