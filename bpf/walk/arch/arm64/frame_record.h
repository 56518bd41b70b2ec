/* For generated code that keeps a frame record, except where it has yet to make one or is done. */
#pragma once

#include "arch_step.h"

/* Where the record that FP points to returns to, or 0 if FP is further up the stack than that. */
static ALWAYS_INLINE u64 recorded_return(struct walk *w, u64 fp, u64 within_bytes)
{
	const struct registers *registers = &w->stack.registers;

	return fp - registers->general[REGISTER_SP] < within_bytes
		       ? without_signature(registers, window_peek(w, 0, fp + 8))
		       : 0;
}

/* The link register, if it is known and FP's record does not hold it; otherwise 0. */
static ALWAYS_INLINE u64 unrecorded_return(struct walk *w)
{
	const struct registers *registers = &w->stack.registers;
	u64 link = registers->interrupted ? link_register(w) : 0;

	return link == recorded_return(w, registers->general[REGISTER_FP], ~0ULL) ? 0 : link;
}

/* FP is the caller's, and gives its SP, which the code may have begun to move. */
static ALWAYS_INLINE int step_by_link(struct walk *w, u64 link)
{
	struct registers *registers = &w->stack.registers;

	w->fault = false;
	lose_high_registers(w);
	registers->guessed_sp = registers->general[REGISTER_SP];
	return native_return(w, link, registers->general[REGISTER_SP]);
}
