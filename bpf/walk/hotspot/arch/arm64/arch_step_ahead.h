/* Where following the instructions of arm64 starts. It is a part of look_ahead.c. */
#pragma once

#include "walk/hotspot/path.h"

/* Notes what every path starts with. */
static ALWAYS_INLINE void note_start(struct walk *w)
{
	u64 *first = hotspot_state(w)->ahead.first;
	/* After a call the others mean nothing, or hold where they were saved. */
	u64 mask = opaque(w->stack.registers.interrupted ? ~0ULL : 0);

	for (u32 i = 0; i < REGISTER_COUNT; i++)
		first[i] = hotspot_register(w, i) & mask;
	for (u32 i = 0; i < HIGH_REGISTERS; i++)
		first[REGISTER_X19 + i] = preserved_register(w, i);
	first[REGISTER_FP] = hotspot_register(w, REGISTER_FP);
	first[REGISTER_SP] = hotspot_knows_sp(w) ? hotspot_register(w, REGISTER_SP) : MADE_UP_SP;
	hotspot_state(w)->ahead.link = REGISTER_LR;
}

static ALWAYS_INLINE void rewind_registers(struct walk *w)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;

	for (u32 i = 0; i < REGISTER_COUNT; i++)
		ahead->registers[i] = ahead->first[i];
	ahead->known = ~0ULL;
	ahead->before_jump = 0;
}

static ALWAYS_INLINE int take_instruction(struct walk *w)
{
	return hotspot_take_instruction(w);
}
