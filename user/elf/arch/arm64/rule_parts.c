#include "rule_parts.h"

static const union unwind_rule unsupported = { .kind = RULE_UNSUPPORTED };

/* In bytes from the CFA. */
static s64 choose_anchor(const s64 saved[REGISTER_COUNT])
{
	if (saved[REGISTER_LR] < 0)
		return saved[REGISTER_LR];
	if (saved[REGISTER_FP] < 0)
		return saved[REGISTER_FP] + 8;
	for (int reg = REGISTER_X19; reg <= REGISTER_X28; reg++)
		if (saved[reg] < 0)
			return saved[reg];
	return 0;
}

/* The rule, with as many of X19 to X28 placed as lie in a row from the first that was saved. */
static union unwind_rule place_in_row(union unwind_rule rule, const s64 *high, s64 anchor,
				      bool descending)
{
	s64 stride = descending ? -8 : 8, lowest = __builtin_ctz(rule.saved);
	s64 first = high[lowest] - lowest * stride;

	rule.descending = descending;
	rule.first_words = (first - anchor) / 8;
	if (rule.first_words * 8LL != first - anchor)
		return rule;
	for (s64 i = 0; i < HIGH_REGISTERS && high[i] != SAVED_UNKNOWN; i++) {
		if (high[i] != SAVED_NOWHERE && high[i] != first + i * stride)
			break;
		if (high[i] != SAVED_NOWHERE)
			rule.placed = i + 1;
	}
	return rule;
}

static union unwind_rule place_high_registers(union unwind_rule rule, const s64 *high, s64 anchor)
{
	for (int i = 0; i < HIGH_REGISTERS; i++)
		rule.saved |= (high[i] != SAVED_NOWHERE) << i;
	if (!rule.saved)
		return rule;

	/* GCC's order, and clang's. */
	union unwind_rule up = place_in_row(rule, high, anchor, false);
	union unwind_rule down = place_in_row(rule, high, anchor, true);

	return down.placed > up.placed ? down : up.placed ? up : rule;
}

union unwind_rule rule_from_recipe(enum rule_kind kind, const struct frame_recipe *recipe)
{
	const s64 *saved = recipe->saved;
	s64 anchor = choose_anchor(saved), from_register = recipe->offset + anchor;
	bool is_from_cfa = from_register < 0 || -anchor <= from_register;
	s64 distance = is_from_cfa ? -anchor : from_register;
	union unwind_rule rule = {
		.kind = kind,
		.offset = recipe->offset / 8,
		.reg = recipe->reg,
		.returns_by_link = saved[REGISTER_LR] == SAVED_NOWHERE,
		.anchor_is_from_cfa = is_from_cfa,
		.anchor_words = distance / 8,
		.frame_pointer = saved[REGISTER_FP] == SAVED_NOWHERE ? FP_UNCHANGED
				 : saved[REGISTER_FP] == anchor - 8  ? FP_SAVED
				 : saved[REGISTER_FP] == anchor - 16 ? FP_SAVED_APART
								     : FP_LOST,
	};

	if (recipe->reg >= REGISTER_COUNT || rule.offset * 8LL != recipe->offset ||
	    rule.anchor_words * 8LL != distance || saved[REGISTER_LR] > 0)
		return unsupported;
	return place_high_registers(rule, &saved[REGISTER_X19], anchor);
}
