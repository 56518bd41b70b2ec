/* What rules are put together from, whether DWARF or the code itself describes the frame. */
#pragma once

#include "arch.h"
#include "unwind.h"

/* A register and a union cfa_formula, before it is known to fit. */
struct cfa_recipe {
	u64 reg;
	s64 displacement;
	bool loads;
	u64 addend;
	bool has_index;
	u32 index;
	bool changes_stack;
};

/* Of the kind RULE_CHECKED, or RULE_UNSUPPORTED if it does not fit. */
union unwind_rule checked_rule(struct cfa_recipe recipe);
/* Each of saved is as a rule's saved_bp. */
void note_saved_registers(union unwind_rule *rule, const s8 saved[REGISTER_COUNT]);

/* A call leaves it as it was. */
static inline bool is_preserved(int reg)
{
	return reg == REGISTER_BX || reg == REGISTER_BP || reg >= REGISTER_R12;
}
