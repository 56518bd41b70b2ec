/* What the files of the native step share. */
#pragma once

#include "walk/walk.h"

/* For a rule of the kind RULE_GO. Gives an enum step. */
int step_in_go(struct walk *w, u64 rule_bits);

static ALWAYS_INLINE u64 stack_word(struct walk *w, u64 address)
{
	return window_u64(w, 0, address);
}

static ALWAYS_INLINE u64 saved_return_address(struct walk *w, u64 address)
{
	return without_signature(&w->stack.registers, stack_word(w, address));
}

static ALWAYS_INLINE bool has_link_register(const struct registers *registers)
{
	return registers->interrupted || registers->linked_pc == registers->pc;
}

static ALWAYS_INLINE u64 link_register(const struct walk *w)
{
	return without_signature(&w->stack.registers, w->stack.registers.general[REGISTER_LR]);
}

/* After a step through code that does not say where it keeps X19 to X28. */
static ALWAYS_INLINE void lose_high_registers(struct walk *w)
{
	for (u32 reg = REGISTER_X19; reg <= REGISTER_X28; reg++)
		w->stack.registers.general[reg] = 0;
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
