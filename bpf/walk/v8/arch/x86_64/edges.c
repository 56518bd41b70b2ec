/* The instructions around which the frame pointer is the caller's, and the way back from there. */
#include "walk/v8/v8.h"

/* The first byte is the lowest. */
enum {
	/* push %rbp; mov %rsp, %rbp */
	MAKE_FRAME = 0xe5894855,
	/* mov %rbp, %rsp; pop %rbp */
	LEAVE_FRAME = 0x5de58b48,
	/* cmp $COUNT, %rcx, without the count: are there more arguments to drop than declared? */
	COMPARE_ARGUMENTS = 0xf98348,
	RETURN = 0xc3,
	RETURN_AND_DROP = 0xc2,
};

enum {
	/* Optimised code first tests whether it is still good. */
	MAX_BYTES_BEFORE_FRAME = 48,
	/* A builtin without a frame may have saved all the registers. */
	MAX_SAVED_WORDS = 96,
};

static ALWAYS_INLINE u32 code_at(struct walk *w, u64 address)
{
	u32 code = 0;

	env_read(w, &code, sizeof(code), address);
	return code;
}

static ALWAYS_INLINE int look_for_frame(struct walk *w)
{
	struct v8_state *state = v8_state(w);

	state->found = code_at(w, state->cursor++) == MAKE_FRAME;
	return state->found ? STEP_DONE : STEP_ON;
}

DEFINE_LOOP(look_ahead_for_frame, look_for_frame)

WALKER u64 v8_frame_edge(struct walk *w)
{
	if (!w)
		return 0;

	struct v8_state *state = v8_state(w);
	u64 pc = w->stack.registers.pc, sp = w->stack.registers.general[REGISTER_SP];
	u32 code = code_at(w, pc), before = code_at(w, pc - 4);

	if ((code << 8 | before >> 24) == MAKE_FRAME)
		return sp + 8;
	if (code == MAKE_FRAME || (u8)code == RETURN || (u8)code == RETURN_AND_DROP)
		return sp;
	if (state->kind != V8_OPTIMIZED)
		return 0;
	if (before == LEAVE_FRAME ||
	    (before << 8 >> 8 == COMPARE_ARGUMENTS && code_at(w, pc - 8) == LEAVE_FRAME))
		return sp;
	state->cursor = pc;
	state->found = false;
	if (state->offset < MAX_BYTES_BEFORE_FRAME)
		look_ahead_for_frame(w, MAX_BYTES_BEFORE_FRAME - state->offset);
	return state->found ? sp : 0;
}

static ALWAYS_INLINE int try_next_word(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u64 slot = state->cursor, word = window_u64(w, 0, slot);

	state->cursor += 8;
	if (slot >= v8_frame_pointer(w) + V8_FRAME_FUNCTION)
		return STEP_DONE;
	if (!v8_returns_to_function(w, word))
		return STEP_ON;
	state->return_slot = slot;
	return STEP_DONE;
}

DEFINE_LOOP(search_stack, try_next_word)

WALKER int v8_find_return(struct walk *w)
{
	if (!w)
		return 0;
	v8_state(w)->cursor = w->stack.registers.general[REGISTER_SP];
	search_stack(w, MAX_SAVED_WORDS);
	return 0;
}
