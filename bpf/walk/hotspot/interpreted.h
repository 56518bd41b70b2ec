/* What a frame of the template interpreter has in the same place on every processor. */
#pragma once

#include "walk/hotspot/hotspot.h"

/* In bytes from the frame pointer. */
enum {
	FRAME_RETURN = 8,
	FRAME_SENDER_SP = -8,
	FRAME_LAST_SP = -16,
	FRAME_METHOD = -24,
	/* 65535 words of operands and as many of a callee's locals. */
	MAX_FRAME_BYTES = 1 << 20,
};

/* Later versions, and frames in the heap, hold a number of words from the frame pointer. */
static ALWAYS_INLINE u64 pointer_in_frame(struct walk *w, u64 fp, s64 slot)
{
	u64 value = hotspot_stack_word(w, fp + slot);

	return value && value + MAX_FRAME_BYTES < 2 * MAX_FRAME_BYTES ? fp + value * 8 : value;
}

/* A method is called by a jump, and the JVM by a call. The first test only spares a read. */
static ALWAYS_INLINE bool is_calling_java(struct walk *w)
{
	u64 pc = w->stack.registers.pc;

	return !w->stack.registers.interrupted &&
	       (pc == hotspot_state(w)->reached || !hotspot_follows_call(w, pc));
}

/* The method is shown at its first line. */
static ALWAYS_INLINE bool is_entering(struct walk *w, u64 method)
{
	struct hotspot_state *state = hotspot_state(w);

	state->frame = HOTSPOT_INTERPRETED;
	state->method = method;
	state->bcp = state->mirror = 0;
	return true;
}

/* A frame has the bcp of its last call. The current one is in that register. */
static ALWAYS_INLINE void take_current_bcp(struct walk *w, u32 number)
{
	if (w->stack.registers.interrupted && hotspot_bci_of(w, hotspot_register(w, number)) >= 0)
		hotspot_state(w)->bcp = hotspot_register(w, number);
}

/* Sets the caller of a whole frame, which has the address of its locals in that slot. */
static ALWAYS_INLINE void return_from_interpreted(struct walk *w, u64 fp, s64 locals_slot)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 sender = pointer_in_frame(w, fp, FRAME_SENDER_SP);

	hotspot_return_from_frame(w, fp + FRAME_RETURN);
	/* The last frame of a chunk has a sender that means nothing. */
	if (state->chunk && pointer_in_frame(w, fp, locals_slot) + 8 >= state->chunk_end)
		sender = state->chunk_end;
	if (state->chunk && hotspot_in_interpreter(w, state->caller.pc))
		state->caller.fp = fp + state->caller.fp * 8;
	state->caller.sp = sender;
}
