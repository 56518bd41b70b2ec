#include "elf/unwind_rule.h"

#include <dwarf.h>
#include <glib.h>

#include "arch.h"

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

/* Only the expressions that compilers, linkers and OpenSSL's assembly really emit. */
static union unwind_rule cfa_rule(const Dwarf_Op *ops, size_t count)
{
	enum {
		PLT_OPS = 9
	};
	enum rule_kind kind = RULE_UNSUPPORTED;

	if (count == 1 && ops[0].atom == DW_OP_bregx)
		return make_rule(RULE_REGISTER, ops[0].number, ops[0].number2);
	if (count == 0 || !is_register_based(&ops[0]))
		return make_rule(RULE_UNSUPPORTED, 0, 0);
	if (count == 1)
		kind = RULE_REGISTER;
	else if (count == 2 && ops[1].atom == DW_OP_deref)
		kind = RULE_LOAD;
	else if (count == 3 && ops[1].atom == DW_OP_deref && ops[2].atom == DW_OP_plus_uconst &&
		 ops[2].number == 8)
		kind = RULE_LOAD_PLUS_8;
	else if (count == PLT_OPS && ops[1].atom == DW_OP_breg0 + REGISTER_RETURN_ADDRESS)
		kind = RULE_PLT;
	return make_rule(kind, ops[0].atom - DW_OP_breg0, ops[0].number);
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

static void note_high_registers(Dwarf_Frame *frame, union unwind_rule *rule)
{
	enum {
		FURTHEST = 15
	};
	int first = 0, count = 0;
	bool in_a_row = true;

	for (int reg = REGISTER_R15; reg >= REGISTER_R12; reg--) {
		int words = -register_saved_at(frame, reg);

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
	rule.saved_bp = register_saved_at(frame, REGISTER_BP);
	rule.saved_bx = register_saved_at(frame, REGISTER_BX);
	note_high_registers(frame, &rule);
	return rule;
}

union unwind_rule unwind_rule_for_depth(s64 bytes)
{
	union unwind_rule rule = make_rule(RULE_REGISTER, REGISTER_SP, bytes + 8);

	rule.saved_bp = rule.saved_bx = SAVED_UNKNOWN;
	return rule;
}
