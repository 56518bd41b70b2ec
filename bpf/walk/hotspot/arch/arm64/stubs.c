/*
 * Stubs and adapters. One that passes a call or an exception on does so with its caller's LR, SP
 * and FP, just as one that returns. So its code is followed to either end.
 */
#include "walk/hotspot/hotspot.h"

enum {
	/* Room for every register, vectors too. */
	MAX_STUB_FRAME_BYTES = 4096,
	/* The rounds of a hash are unrolled. */
	MAX_STEPS_AHEAD = 4096,
	MAX_STOPS_AHEAD = 24,
	EXCEPTION_PC_REGISTER = 3,
	METHOD_REGISTER = 12,
	/* The interpreter is given its caller's SP in a register. */
	OLD_SENDER_REGISTER = 13,
	FIRST_WITH_SENDER_IN_X19 = 20,
};

WALKER int hotspot_look_to_end(struct walk *w, u32 steps, u32 link)
{
	if (!w)
		return AHEAD_LOST;
	hotspot_begin_look_ahead(w, steps);
	hotspot_state(w)->ahead.link = link;
	for (u32 i = 0; i < MAX_STOPS_AHEAD; i++) {
		int stop = hotspot_look_ahead(w);

		if (stop != AHEAD_MAY_BE_DESCRIBED && stop != AHEAD_DEAD_END)
			return stop;
	}
	return AHEAD_LOST;
}

/* An adapter that has moved the arguments for the interpreter jumps to an entry of the Method. */
static ALWAYS_INLINE void take_sender_sp(struct walk *w)
{
	const struct hotspot_state *state = hotspot_state(w);
	u32 sender = hotspot_layout(w)->major_version < FIRST_WITH_SENDER_IN_X19
			     ? OLD_SENDER_REGISTER
			     : REGISTER_X19;

	if (is_load_from(state->ahead.before_jump, METHOD_REGISTER))
		hotspot_return_to(w, state->caller.pc, register_ahead(&state->ahead, sender),
				  state->caller.fp);
}

static ALWAYS_INLINE bool run_out_of_stub(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 name = hotspot_blob_name(w);
	/* C2's ExceptionBlob is the one stub that passes an exception on without restoring LR. */
	u32 link = code_begins(name, TEXT_OF('E', 'x', 'c', 'e'), 4) ? EXCEPTION_PC_REGISTER
								     : REGISTER_LR;
	int stop = hotspot_look_to_end(w, MAX_STEPS_AHEAD, link);

	if (stop != AHEAD_RETURNS && stop != AHEAD_LEAVES)
		return false;
	hotspot_return_ahead(w, 0);

	u64 pc = state->caller.pc;
	/* LR is then left from a call that the stub made, and the stub's frame may be in place. */
	bool is_stale = stop == AHEAD_LEAVES && pc - state->blob < state->path.blob_bytes;

	if (is_stale || !(hotspot_in_code(w, pc) || hotspot_follows_call(w, pc))) {
		state->caller.pc = 0;
		return false;
	}
	if (stop == AHEAD_LEAVES && hotspot_is_adapter(name))
		take_sender_sp(w);
	state->ahead.has_returned = true;
	return true;
}

/* A stub has the size that it gives at its calls, unless it pushes something around one. */
static ALWAYS_INLINE bool is_in_plain_call(struct walk *w)
{
	return !w->stack.registers.interrupted && hotspot_knows_sp(w) &&
	       !(registers_changed(hotspot_code_at(w, w->stack.registers.pc)) >> REGISTER_SP);
}

/* The rest is for code that does not return to its caller, or not soon. */

/* At the two instructions that make a frame: stp x29, x30, [sp, #-16]!; mov x29, sp. */
static ALWAYS_INLINE bool try_edge(struct walk *w)
{
	u32 code = hotspot_code_at(w, w->stack.registers.pc);
	u64 link = hotspot_link(w), sp = hotspot_register(w, REGISTER_SP);

	/* Deoptimising makes the interpreter's frames in the same way. */
	if (!w->stack.registers.interrupted || hotspot_in_interpreter(w, link) ||
	    (code != 0xa9bf7bfd && code != 0x910003fd))
		return false;
	return hotspot_set_caller(w, link, code == 0x910003fd ? sp + 16 : sp,
				  hotspot_register(w, REGISTER_FP));
}

/* Whether FP is that of the stub's own frame. */
static ALWAYS_INLINE bool has_own_frame(struct walk *w, s64 bytes)
{
	u64 sp = hotspot_register(w, REGISTER_SP), fp = hotspot_register(w, REGISTER_FP);

	if (fp - sp > MAX_STUB_FRAME_BYTES)
		return false;
	if (fp + 16 == sp + bytes)
		return true;

	u64 pc = hotspot_saved_return(w, fp + 8);

	/* All of the interpreter's calls return to a few addresses. */
	return w->stack.registers.interrupted && !hotspot_in_interpreter(w, pc) &&
	       pc == hotspot_link(w);
}

WALKER int hotspot_locate_stub(struct walk *w)
{
	if (!w)
		return false;

	s64 bytes = 8LL * (s32)hotspot_blob_get(w, hotspot_at(w)->blob_frame_words);

	hotspot_state(w)->frame = HOTSPOT_IN_STUB;
	hotspot_state(w)->ahead.has_returned = false;
	if (hotspot_leave_continuation_stub(w))
		return true;
	if (bytes > 0 && is_in_plain_call(w))
		return hotspot_return_from_frame(w, hotspot_register(w, REGISTER_SP) + bytes - 8);
	return run_out_of_stub(w) || try_edge(w) ||
	       (has_own_frame(w, bytes) &&
		hotspot_return_from_frame(w, hotspot_register(w, REGISTER_FP) + 8));
}
