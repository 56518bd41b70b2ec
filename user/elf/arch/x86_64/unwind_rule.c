#include "elf/unwind_rule.h"

#include <dwarf.h>
#include <glib.h>

#include "rule_parts.h"

struct expression {
	Dwarf_Op *ops;
	size_t count;
	Dwarf_Op space[3];
};

static bool is_register_based(const Dwarf_Op *op)
{
	return op->atom >= DW_OP_breg0 && op->atom < DW_OP_breg0 + REGISTER_COUNT;
}

static union unwind_rule make_rule(enum rule_kind kind, u64 reg, u64 offset)
{
	if (reg >= REGISTER_COUNT || (s64)offset != (s32)offset)
		return (union unwind_rule){ .kind = RULE_UNSUPPORTED };
	return (union unwind_rule){ .kind = kind, .reg = reg, .offset = (s32)offset };
}

union unwind_rule checked_rule(struct cfa_recipe recipe)
{
	union cfa_formula formula = { { (s32)recipe.displacement, recipe.loads, recipe.addend / 8,
					recipe.has_index, recipe.index, recipe.changes_stack } };

	if (formula.displacement != recipe.displacement ||
	    formula.addend_words * 8ULL != recipe.addend)
		return make_rule(RULE_UNSUPPORTED, 0, 0);
	return make_rule(RULE_CHECKED, recipe.reg, formula.bits);
}

/* register + displacement [+ index * 8], and then perhaps a load [and an addend]. */
static bool read_recipe(const Dwarf_Op *ops, size_t count, struct cfa_recipe *recipe)
{
	const Dwarf_Op *end = ops + count;

	if (count == 1 && ops->atom == DW_OP_bregx) {
		*recipe = (struct cfa_recipe){ ops->number, (s64)ops->number2 };
		return true;
	}
	if (count == 0 || !is_register_based(ops))
		return false;
	*recipe = (struct cfa_recipe){ ops->atom - DW_OP_breg0, (s64)ops->number };
	ops++;
	if (end - ops >= 4 && is_register_based(ops) && !ops->number && ops[1].atom == DW_OP_lit8 &&
	    ops[2].atom == DW_OP_mul && ops[3].atom == DW_OP_plus) {
		recipe->has_index = true;
		recipe->index = ops->atom - DW_OP_breg0;
		ops += 4;
	}
	recipe->loads = ops < end && ops->atom == DW_OP_deref;
	ops += recipe->loads;
	if (recipe->loads && ops < end && ops->atom == DW_OP_plus_uconst)
		recipe->addend = ops++->number;
	return ops == end;
}

static union unwind_rule plain_rule(struct cfa_recipe recipe)
{
	enum rule_kind loading = recipe.addend ? RULE_LOAD_PLUS_8 : RULE_LOAD;

	if (recipe.has_index || (recipe.addend && recipe.addend != 8))
		return make_rule(RULE_UNSUPPORTED, 0, 0);
	return make_rule(recipe.loads ? loading : RULE_REGISTER, recipe.reg, recipe.displacement);
}

/* Only the expressions that compilers, linkers and OpenSSL's assembly really emit. */
static union unwind_rule cfa_rule(const Dwarf_Op *ops, size_t count)
{
	enum {
		PLT_OPS = 9
	};
	struct cfa_recipe recipe;

	if (count == PLT_OPS && is_register_based(ops) &&
	    ops[1].atom == DW_OP_breg0 + REGISTER_RETURN_ADDRESS)
		return make_rule(RULE_PLT, ops->atom - DW_OP_breg0, ops->number);
	if (!read_recipe(ops, count, &recipe))
		return make_rule(RULE_UNSUPPORTED, 0, 0);

	union unwind_rule plain = plain_rule(recipe);

	if (plain.kind != RULE_UNSUPPORTED &&
	    (plain.reg == REGISTER_SP || plain.reg == REGISTER_BP || plain.reg == REGISTER_BX))
		return plain;

	union unwind_rule checked = checked_rule(recipe);

	return checked.kind == RULE_CHECKED ? checked : plain;
}

static bool find_register(Dwarf_Frame *frame, int reg, struct expression *where)
{
	return dwarf_frame_register(frame, reg, where->space, &where->ops, &where->count) == 0;
}

static s8 saved_at(const struct expression *where)
{
	if (where->count == 0)
		return SAVED_NOWHERE;
	if (where->count != 2 || where->ops[0].atom != DW_OP_call_frame_cfa)
		return SAVED_UNKNOWN;

	const Dwarf_Op *op = &where->ops[1];
	s64 offset = (s64)op->number;

	if (op->atom == DW_OP_plus_uconst && offset < 0 && offset >= G_MININT8 * 8 &&
	    offset % 8 == 0)
		return (s8)(offset / 8);
	if (op->atom == DW_OP_breg0 + REGISTER_BP && offset == 0)
		return SAVED_AT_FRAME_POINTER;
	return SAVED_UNKNOWN;
}

static s8 register_saved_at(Dwarf_Frame *frame, int reg)
{
	struct expression where;

	return find_register(frame, reg, &where) ? saved_at(&where) : SAVED_UNKNOWN;
}

void note_saved_registers(union unwind_rule *rule, const s8 saved[REGISTER_COUNT])
{
	enum {
		FURTHEST = 15
	};
	int first = 0, count = 0;
	bool in_a_row = true;

	rule->saved_bp = saved[REGISTER_BP];
	rule->saved_bx = saved[REGISTER_BX];
	for (int reg = REGISTER_R15; reg >= REGISTER_R12; reg--) {
		int words = -saved[reg];

		if (words == SAVED_NOWHERE)
			continue;
		first = first ?: words;
		in_a_row = in_a_row && words == first + count++;
		rule->pushed |= 1 << (reg - REGISTER_R12);
	}
	rule->pushed_from = in_a_row && first > 0 && first <= FURTHEST ? first : 0;
}

union unwind_rule unwind_rule_for(Dwarf_Frame *frame)
{
	struct expression cfa, caller;
	bool signal;

	if (dwarf_frame_info(frame, NULL, NULL, &signal) != REGISTER_RETURN_ADDRESS ||
	    dwarf_frame_cfa(frame, &cfa.ops, &cfa.count) != 0 ||
	    !find_register(frame, REGISTER_RETURN_ADDRESS, &caller))
		return make_rule(RULE_UNSUPPORTED, 0, 0);
	if (signal)
		return make_rule(RULE_SIGNAL, 0, 0);
	if (caller.count == 0)
		return make_rule(RULE_END, 0, 0);

	union unwind_rule rule = cfa_rule(cfa.ops, cfa.count);

	/* vfork keeps its return address in a register, because the child overwrites the stack. */
	if (caller.ops[0].atom == DW_OP_regx && rule.kind == RULE_REGISTER &&
	    rule.reg == REGISTER_SP)
		return make_rule(RULE_RETURN_IN_REGISTER, caller.ops[0].number, rule.offset);
	if (saved_at(&caller) != -1)
		return make_rule(RULE_UNSUPPORTED, 0, 0);

	s8 saved[REGISTER_COUNT] = { 0 };

	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (is_preserved(reg))
			saved[reg] = register_saved_at(frame, reg);
	note_saved_registers(&rule, saved);
	return rule;
}

union unwind_rule unwind_rule_for_depth(s64 bytes)
{
	union unwind_rule rule = make_rule(RULE_REGISTER, REGISTER_SP, bytes + 8);

	rule.saved_bp = rule.saved_bx = SAVED_UNKNOWN;
	return rule;
}
