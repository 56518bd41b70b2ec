/* What looking ahead keeps of an arm64. It is a part of look_ahead.h. */
#pragma once

#include "arch_instructions.h"

enum {
	BRANCH_BYTES = INSTRUCTION_BYTES,
	/* What SP is taken to be once it has been computed, as for a method's locals. No stack is
	 * so low, but what is stored there can still be loaded. */
	MADE_UP_SP = 1 << 20,
};

struct look_ahead {
	u64 registers[REGISTER_COUNT];
	/* A bit for each of those that has its value. */
	u64 known;
	/* Where every path starts. */
	u64 first[REGISTER_COUNT];
	/* The register that has the return address at a way out. */
	u32 link;
	/* The instruction before the last jump to a register, or 0. */
	u32 before_jump;
	/* The registers are the caller's, as a stub leaves them. */
	u32 has_returned;
};

/* 0 if it is not known. The number 31 is SP. */
static ALWAYS_INLINE u64 register_ahead(const struct look_ahead *ahead, u32 number)
{
	u64 index = bounded(number, REGISTER_COUNT);

	return ahead->registers[index] & -opaque(ahead->known >> index & 1);
}

/* effects.c */

/* Moves past the instruction at the path's pc, and gives an enum ahead. */
int hotspot_take_instruction(struct walk *w);

/* stubs.c */

/* Looks ahead past calls, and by other paths after dead ends. Gives the stop that it comes to. */
int hotspot_look_to_end(struct walk *w, u32 steps, u32 link);
