/* What the native step and the runtimes' share on arm64. */
#pragma once

#include "walk/step.h"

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
