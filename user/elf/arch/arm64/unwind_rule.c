#include "elf/unwind_rule.h"

#include <dwarf.h>

#include "rule_parts.h"

static const union unwind_rule unsupported = { .kind = RULE_UNSUPPORTED };

struct expression {
	Dwarf_Op *ops;
	size_t count;
	Dwarf_Op space[3];
};

static bool find_register(Dwarf_Frame *frame, int reg, struct expression *where)
{
	return dwarf_frame_register(frame, reg, where->space, &where->ops, &where->count) == 0;
}

static bool is_undefined(const struct expression *where)
{
	return where->count == 0 && where->ops;
}

static bool is_above_cfa(const struct expression *where)
{
	return where->count == 2 && where->ops[0].atom == DW_OP_call_frame_cfa &&
	       where->ops[1].atom == DW_OP_plus_uconst && where->ops[1].number == 8;
}

/* As in a struct frame_recipe. */
static s64 saved_at(const struct expression *where)
{
	const Dwarf_Op *ops = where->ops;

	if (where->count == 0)
		return SAVED_NOWHERE;
	return where->count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			       ops[1].atom == DW_OP_plus_uconst && (s64)ops[1].number < 0
		       ? (s64)ops[1].number
		       : SAVED_UNKNOWN;
}

static union unwind_rule returning_by_register(const struct frame_recipe *recipe, u64 reg)
{
	union unwind_rule rule = { .kind = RULE_RETURN_IN_REGISTER,
				   .offset = recipe->offset / 8,
				   .reg = reg };

	return recipe->reg == REGISTER_SP && rule.offset * 8LL == recipe->offset && rule.reg == reg
		       ? rule
		       : unsupported;
}

/* A CFA that takes an expression, as where a frame holds scalable vectors, is not supported. */
union unwind_rule unwind_rule_for(Dwarf_Frame *frame)
{
	struct expression cfa, caller, where;
	bool signal;
	int column = dwarf_frame_info(frame, NULL, NULL, &signal);

	if (column < 0 || dwarf_frame_cfa(frame, &cfa.ops, &cfa.count) != 0 ||
	    !find_register(frame, column, &caller))
		return unsupported;
	if (signal)
		return (union unwind_rule){ .kind = RULE_SIGNAL };
	if (column == REGISTER_LR && is_undefined(&caller))
		return (union unwind_rule){ .kind = RULE_END };
	if (cfa.count != 1 || cfa.ops->atom != DW_OP_bregx)
		return unsupported;

	struct frame_recipe recipe = { cfa.ops->number, (s64)cfa.ops->number2 };

	if (is_above_cfa(&caller)) {
		/* glibc's _dl_runtime_resolve leaves out the two words that the PLT pushed. */
		recipe.offset += 16;
		recipe.saved[REGISTER_LR] = recipe.offset ? -8 : SAVED_NOWHERE;
		return rule_from_recipe(RULE_CHECKED, &recipe);
	}
	if (caller.count == 0 && column != REGISTER_LR)
		return returning_by_register(&recipe, column);
	if (caller.count && caller.ops->atom == DW_OP_regx)
		return returning_by_register(&recipe, caller.ops->number);
	for (int reg = REGISTER_X19; reg <= REGISTER_FP; reg++)
		recipe.saved[reg] =
			find_register(frame, reg, &where) ? saved_at(&where) : SAVED_UNKNOWN;
	recipe.saved[REGISTER_LR] = saved_at(&caller);
	return rule_from_recipe(recipe.reg == REGISTER_SP || recipe.reg == REGISTER_FP
					? RULE_REGISTER
					: RULE_CHECKED,
				&recipe);
}
