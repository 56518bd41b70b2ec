/* Frames on x86-64, where a call pushes the return address. */
#include "elf/unwind/frame_state.h"
#include "rule_parts.h"

static const struct symbolic unknown, return_slot = { BASE_CFA, -8 },
				      return_address = { BASE_RETURN_ADDRESS };

struct frame_state frame_at_entry(void)
{
	struct frame_state state = { .slots = { { return_slot, return_address } } };

	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (is_preserved(reg))
			state.registers[reg].base = BASE_CALLERS + reg;
	state.registers[REGISTER_SP] = return_slot;
	return state;
}

static void pop(struct frame_state *state, int reg)
{
	struct symbolic *sp = &state->registers[REGISTER_SP];
	struct symbolic value = frame_load(state, *sp);

	frame_forget(state, *sp, 0, 8);
	*sp = symbolic_plus(*sp, 8);
	if (reg >= 0)
		state->registers[reg] = value;
}

static void call(struct frame_state *state)
{
	frame_forget(state, state->registers[REGISTER_SP], G_MININT32, 0);
	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (reg != REGISTER_SP && !is_preserved(reg))
			state->registers[reg] = unknown;
}

void frame_apply(struct frame_state *state, const struct effect *effect)
{
	struct symbolic *registers = state->registers, *sp = &registers[REGISTER_SP];
	struct symbolic own = effect->reg >= 0 ? registers[effect->reg] : unknown;
	struct symbolic address =
		effect->base >= 0 && !effect->is_thread_local
			? symbolic_plus(registers[effect->base], effect->displacement)
			: unknown;

	switch (effect->action) {
	case ACTION_ADDRESS:
		registers[effect->reg] = address;
		break;
	case ACTION_LOAD:
		registers[effect->reg] = frame_load(state, address);
		break;
	case ACTION_STORE:
		frame_store(state, address, own);
		break;
	case ACTION_PUSH:
		*sp = symbolic_plus(*sp, -8);
		frame_store(state, *sp, own);
		break;
	case ACTION_LEAVE:
		*sp = registers[REGISTER_BP];
		pop(state, REGISTER_BP);
		break;
	case ACTION_POP:
		pop(state, effect->reg);
		break;
	case ACTION_CALL:
		call(state);
		break;
	default:
		if (effect->stored_bytes)
			frame_forget(state, address, 0, effect->stored_bytes);
		frame_clobber(state, effect->changed);
	}
	frame_name_sp(state, effect->range.start);
}

static bool has_return_address(const struct frame_state *state)
{
	return symbolic_equal(frame_load(state, return_slot), return_address);
}

bool frame_is_empty(const struct frame_state *state)
{
	return symbolic_equal(state->registers[REGISTER_SP], return_slot) &&
	       has_return_address(state);
}

bool frame_shows_entry(G_GNUC_UNUSED const struct frame_state *state)
{
	return false;
}

/* A slot comes before the register itself, which a callee in Go or assembly may not preserve. */
static s8 saved_at(const struct frame_state *state, int reg)
{
	struct symbolic callers = { BASE_CALLERS + reg };

	for (int i = 0; i < FRAME_SLOTS; i++) {
		struct symbolic at = state->slots[i].address;

		if (symbolic_equal(state->slots[i].value, callers) && at.base == BASE_CFA &&
		    at.offset < 0 && at.offset >= G_MININT8 * 8 && at.offset % 8 == 0)
			return (s8)(at.offset / 8);
	}
	return symbolic_equal(state->registers[reg], callers) ? SAVED_NOWHERE : SAVED_UNKNOWN;
}

/* Those whose values the walk knows best come first. */
static const u8 preference[REGISTER_COUNT] = {
	REGISTER_SP,  REGISTER_BP, REGISTER_BX,  REGISTER_R12, REGISTER_R13, REGISTER_R14,
	REGISTER_R15, REGISTER_AX, REGISTER_DX,  REGISTER_CX,  REGISTER_SI,  REGISTER_DI,
	REGISTER_R8,  REGISTER_R9, REGISTER_R10, REGISTER_R11,
};

static bool find_in_register(const struct frame_state *state, int reg, struct cfa_recipe *recipe)
{
	*recipe = (struct cfa_recipe){ reg, -(s64)state->registers[reg].offset };
	return state->registers[reg].base == BASE_CFA;
}

static bool find_in_slot(const struct frame_state *state, int reg, struct cfa_recipe *recipe)
{
	struct symbolic base = state->registers[reg];

	for (int i = 0; i < FRAME_SLOTS; i++) {
		const struct frame_slot *slot = &state->slots[i];

		*recipe = (struct cfa_recipe){ reg, (s64)slot->address.offset - base.offset, true,
					       -(s64)slot->value.offset };
		if (slot->value.base == BASE_CFA && slot->address.base == base.base)
			return true;
	}
	return false;
}

static bool find_cfa(const struct frame_state *state, enum frame_trust trust,
		     struct cfa_recipe *recipe)
{
	/* A frame pointer stays right even if a callee takes its arguments off the stack. */
	if (trust == TRUST_NOTHING && saved_at(state, REGISTER_BP) == -2 &&
	    find_in_register(state, REGISTER_BP, recipe) && recipe->displacement == 16)
		return true;
	for (int i = 0; i < REGISTER_COUNT; i++)
		if (find_in_register(state, preference[i], recipe))
			return true;
	for (int i = 0; i < REGISTER_COUNT; i++)
		if (find_in_slot(state, preference[i], recipe))
			return true;
	return false;
}

/* As in vfork, whose child overwrites the stack. */
static union unwind_rule rule_for_popped_return(const struct frame_state *state)
{
	struct symbolic sp = state->registers[REGISTER_SP];

	for (int reg = 0; sp.base == BASE_CFA && reg < REGISTER_COUNT; reg++)
		if (symbolic_equal(state->registers[reg], return_address))
			return (union unwind_rule){ { -sp.offset, RULE_RETURN_IN_REGISTER, reg } };
	return (union unwind_rule){ .kind = RULE_UNSUPPORTED };
}

union unwind_rule frame_rule(const struct frame_state *state, enum frame_trust trust)
{
	union unwind_rule rule = { .kind = RULE_UNSUPPORTED };
	struct cfa_recipe recipe;
	s8 saved[REGISTER_COUNT] = { 0 };

	if (!has_return_address(state))
		return rule_for_popped_return(state);
	if (!find_cfa(state, trust, &recipe))
		return rule;
	recipe.changes_stack = trust == TRUST_GO;
	if (trust == TRUST_GO && recipe.reg == REGISTER_SP && !recipe.loads)
		rule = (union unwind_rule){ { (s32)recipe.displacement, RULE_REGISTER,
					      REGISTER_SP } };
	else
		rule = checked_rule(recipe);
	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (is_preserved(reg))
			saved[reg] = saved_at(state, reg);
	note_saved_registers(&rule, saved);
	return rule;
}
