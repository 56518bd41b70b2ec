/* What rules are put together from, whether DWARF or the code itself describes the frame. */
#pragma once

#include "arch.h"
#include "unwind.h"

/* Where the caller's value of a register is: a negative number of bytes from the CFA, or these. */
enum {
	SAVED_NOWHERE = 0,
	SAVED_UNKNOWN = 1,
};

struct frame_recipe {
	/* CFA = register + offset */
	u64 reg;
	s64 offset;
	/* Only X19 to LR count. */
	s64 saved[REGISTER_COUNT];
};

/* The kind is RULE_REGISTER or RULE_CHECKED. It gives RULE_UNSUPPORTED if the frame fits no rule.
 */
union unwind_rule rule_from_recipe(enum rule_kind kind, const struct frame_recipe *recipe);
