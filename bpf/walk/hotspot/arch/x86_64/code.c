/* Looking at the instructions around an address. */
#include "walk/hotspot/hotspot.h"

enum {
	MAX_POPS = 4,
};

WALKER u32 hotspot_pushed_words(struct walk *w, u64 pc)
{
	u64 code = hotspot_code_at(w, pc);
	u32 words = 0;

	/* add rsp, 8. An epilogue adds a multiple of 16. */
	if (code_begins(code, 0x4883c408, 4))
		return 1;
	/* pop [rsp+n], the second half of a move between slots. */
	if (code_begins(code, 0x488f, 2) || code_begins(code, 0x8f44, 2) ||
	    code_begins(code, 0x8f84, 2))
		return 1;
	for (; words < MAX_POPS; words++) {
		if (code_begins(code, 0x5d, 1)) /* pop rbp */
			break;
		code >>= code_begins(code, 0x41, 1) ? 8 : 0;
		if ((code & 0xf8) != 0x58)
			break;
		code >>= 8;
	}
	return words;
}

static ALWAYS_INLINE int look_further(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);

	state->low = state->low << 8 | hotspot_read(w, --state->cursor, 1);
	return code_begins(state->low, state->wanted, state->high) ? STEP_DONE : STEP_ON;
}

DEFINE_LOOP(repeat_look, look_further)

WALKER u32 hotspot_look_back(struct walk *w, u64 pattern, u32 bytes, u32 limit)
{
	if (!w)
		return 0;

	struct hotspot_state *state = hotspot_state(w);

	state->cursor = w->stack.registers.pc;
	state->wanted = pattern;
	state->high = bytes;
	state->low = 0;
	repeat_look(w, limit);
	return code_begins(state->low, pattern, bytes) ? w->stack.registers.pc - state->cursor : 0;
}
