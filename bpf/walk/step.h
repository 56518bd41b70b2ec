/* What each processor's native step builds on. */
#pragma once

#include "walk/walk.h"

/* For a rule of the kind RULE_GO. Gives an enum step. */
int step_in_go(struct walk *w, u64 rule_bits);

static ALWAYS_INLINE u64 stack_word(struct walk *w, u64 address)
{
	return window_u64(w, 0, address);
}

/* Completes a step whose result could be wrong, if that passes for a return address. */
static ALWAYS_INLINE int return_if_called(struct walk *w, u64 pc, u64 sp)
{
	if (!w->fault && !is_return_address(w, pc))
		return native_end(w, END_NOT_CODE);
	return native_return(w, pc, sp);
}

/* To a frame that goes on at pc, and did not call from just before it. */
static ALWAYS_INLINE int step_to_stopped_frame(struct walk *w, u64 pc, u64 sp)
{
	int step = native_return(w, pc, sp);

	w->stack.registers.interrupted = true;
	w->stack.registers.in_system_call = false;
	return step;
}
