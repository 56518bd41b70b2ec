/*
 * A compiler describes only calls and safepoints, so an interrupted frame takes the description
 * that it would reach next. That is the next by address, unless the code loops or returns first.
 */
#include "arch_flow.h"

enum {
	MAX_SCANNED_BYTES = 256,
	/* Other bytes can look like a jump, but seldom like one that lands this close. */
	MAX_LOOP_HEAD_BYTES = 512,
};

enum flow {
	GOES_ON,
	LOOPS,
	RETURNS,
};

/* low has the last bytes scanned, and high the poll before the pc, or 0. */
static ALWAYS_INLINE int scan_next(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 code = hotspot_read(w, state->cursor, SCANNED_BYTES);

	state->cursor += SCANNED_BYTES;
	state->low = state->low >> 8 * SCANNED_BYTES | code << (64 - 8 * SCANNED_BYTES);
	if (state->high - jump_target(state->cursor, state->low) < MAX_LOOP_HEAD_BYTES)
		state->wanted = LOOPS;
	if (ends_in_epilogue(state->low))
		state->wanted = RETURNS;
	return state->wanted == GOES_ON ? STEP_ON : STEP_DONE;
}

DEFINE_LOOP(scan_code, scan_next)

WALKER u64 hotspot_choose_desc(struct walk *w, u64 pc, u64 next)
{
	if (!w)
		return 0;

	struct hotspot_state *state = hotspot_state(w);
	u64 code = hotspot_place(w, hotspot_at(w)->code);
	/* The first PcDesc is a sentinel that lies before all code, so there is one. */
	u64 previous = next - hotspot_layout(w)->desc_bytes;
	u64 previous_pc = code + (s32)hotspot_get(w, previous, hotspot_at(w)->desc_pc);
	u64 gap = code + hotspot_get(w, next, hotspot_at(w)->desc_pc) - pc;

	state->high = is_safepoint_poll(hotspot_code_at(w, previous_pc)) ? previous_pc : 0;
	state->cursor = pc;
	state->low = 0;
	state->wanted = GOES_ON;
	scan_code(w, (gap < MAX_SCANNED_BYTES ? gap : MAX_SCANNED_BYTES) / SCANNED_BYTES);
	if (state->wanted == RETURNS)
		return 0;
	return state->wanted == LOOPS ? previous : next;
}
