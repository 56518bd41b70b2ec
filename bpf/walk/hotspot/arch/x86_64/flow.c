/*
 * A compiler describes only calls and safepoints, so an interrupted frame takes the description
 * that it would reach next. That is the next by address, unless the code loops or returns first.
 */
#include "walk/hotspot/hotspot.h"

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

/* test [reg], eax */
static ALWAYS_INLINE bool is_safepoint_poll(u64 code)
{
	code >>= code_begins(code, 0x41, 1) ? 8 : 0;
	return (code & 0x38ff) == 0x85 && (code >> 14 & 3) != 3;
}

/* Where a conditional jump goes, if one ends here. The code is the eight bytes before. */
static ALWAYS_INLINE u64 jump_target(u64 end, u64 code)
{
	if ((code >> 16 & 0xf0ff) == 0x800f)
		return end + (s32)(code >> 32);
	return (code >> 48 & 0xf0) == 0x70 ? end + (s8)(code >> 56) : end;
}

/* low has the last bytes scanned, and high the poll before the pc, or 0. */
static ALWAYS_INLINE int scan_next_byte(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);

	state->low = state->low >> 8 | hotspot_read(w, state->cursor++, 1) << 56;
	if (state->high - jump_target(state->cursor, state->low) < MAX_LOOP_HEAD_BYTES)
		state->wanted = LOOPS;
	/* pop rbp, and the first two bytes of the poll at a return. */
	if (code_begins(state->low >> 40, 0x5d493b, 3) ||
	    code_begins(state->low >> 40, 0x5d4d8b, 3) ||
	    code_begins(state->low >> 40, 0x5d498b, 3))
		state->wanted = RETURNS;
	return state->wanted == GOES_ON ? STEP_ON : STEP_DONE;
}

DEFINE_LOOP(scan_bytes, scan_next_byte)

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
	scan_bytes(w, gap < MAX_SCANNED_BYTES ? gap : MAX_SCANNED_BYTES);
	if (state->wanted == RETURNS)
		return 0;
	return state->wanted == LOOPS ? previous : next;
}
