/* Where the native walk meets the interpreter's loop. */
#include "walk/python/python.h"
#include "walk/runtimes.h"

WALKER int python_observe_frame(struct walk *w)
{
	if (!w)
		return 0;

	const struct python_loop *loop = &python_layout(w)->loop;
	struct python_state *state = python_state(w);
	u64 address = code_address(&w->stack.registers);
	u64 sp = w->stack.registers.general[REGISTER_SP];

	if (state->prologue_sp) {
		if (!state->outer_sp && python_is_in_loop(w, address))
			state->outer_sp = sp;
	} else if (w->frame_count == w->stack.kernel_count &&
		   address - w->runtime.bias - loop->start < loop->prologue_bytes) {
		state->prologue_sp = sp;
		state->outer_sp = 0;
	}
	return state->prologue_sp && !state->outer_sp ? 0 : NOTHING_TO_OBSERVE;
}

/*
 * Each call of the loop publishes a _PyCFrame on its stack some instructions before it fills it
 * in, and until then it holds frames that are gone. The one to use is then that of the call
 * before, at the same place in that call's stack frame.
 */
WALKER u64 python_finished_cframe(struct walk *w, u64 cframe)
{
	if (!w)
		return 0;

	const struct python_state *state = python_state(w);
	u64 offset = cframe - state->prologue_sp;

	if (!state->prologue_sp || offset >= MAX_LOOP_FRAME_BYTES)
		return cframe;
	if (!state->outer_sp)
		return 0;
	return cframe < state->outer_sp ? state->outer_sp + offset : cframe;
}
