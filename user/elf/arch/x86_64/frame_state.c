#include "frame_state.h"

#include <string.h>

enum base {
	BASE_UNKNOWN,
	BASE_CFA,
	BASE_RETURN_ADDRESS,
	/* Plus a register: what the caller had in that. */
	BASE_CALLERS,
	/* From here on: what SP was after it had been aligned or loaded at some instruction. */
	BASE_ANCHORS = BASE_CALLERS + REGISTER_COUNT,
};

enum {
	MAX_OFFSET = 1 << 28
};

static const struct symbolic unknown, return_slot = { BASE_CFA, -8 },
				      return_address = { BASE_RETURN_ADDRESS };

static bool same(struct symbolic a, struct symbolic b)
{
	return a.base == b.base && a.offset == b.offset;
}

static struct symbolic anchor(u64 address, bool is_before)
{
	return (struct symbolic){ BASE_ANCHORS + (u32)(address % MAX_OFFSET) * 2 + is_before };
}

/* Only addresses on the stack are followed through arithmetic. */
static struct symbolic plus(struct symbolic value, s64 offset)
{
	if (!offset)
		return value;
	if ((value.base != BASE_CFA && value.base < BASE_ANCHORS) || offset < -MAX_OFFSET ||
	    offset > MAX_OFFSET || ABS(value.offset + offset) > MAX_OFFSET)
		return unknown;
	return (struct symbolic){ value.base, (s32)(value.offset + offset) };
}

struct frame_state frame_at_entry(void)
{
	struct frame_state state = { .slots = { { return_slot, return_address } } };

	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (is_preserved(reg))
			state.registers[reg].base = BASE_CALLERS + reg;
	state.registers[REGISTER_SP] = return_slot;
	return state;
}

static struct symbolic load(const struct frame_state *state, struct symbolic address)
{
	for (int i = 0; address.base && i < FRAME_SLOTS; i++)
		if (same(state->slots[i].address, address))
			return state->slots[i].value;
	return unknown;
}

/* Forgets the slots that overlap the bytes from..to, which count from the address. */
static void forget(struct frame_state *state, struct symbolic address, s64 from, s64 to)
{
	for (int i = 0; address.base && i < FRAME_SLOTS; i++) {
		s64 distance = (s64)state->slots[i].address.offset - address.offset;

		if (state->slots[i].address.base == address.base && distance + 8 > from &&
		    distance < to)
			state->slots[i] = (struct frame_slot){ 0 };
	}
}

static void store(struct frame_state *state, struct symbolic address, struct symbolic value)
{
	bool is_on_stack = address.base == BASE_CFA || address.base >= BASE_ANCHORS;

	forget(state, address, 0, 8);
	for (int i = 0; is_on_stack && value.base && i < FRAME_SLOTS; i++) {
		if (!state->slots[i].address.base) {
			state->slots[i] = (struct frame_slot){ address, value };
			return;
		}
	}
}

static void pop(struct frame_state *state, int reg)
{
	struct symbolic *sp = &state->registers[REGISTER_SP];
	struct symbolic value = load(state, *sp);

	forget(state, *sp, 0, 8);
	*sp = plus(*sp, 8);
	if (reg >= 0)
		state->registers[reg] = value;
}

static void call(struct frame_state *state)
{
	forget(state, state->registers[REGISTER_SP], G_MININT32, 0);
	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (reg != REGISTER_SP && !is_preserved(reg))
			state->registers[reg] = unknown;
}

static void clobber(struct frame_state *state, u32 changed)
{
	for (; changed; changed &= changed - 1)
		state->registers[__builtin_ctz(changed)] = unknown;
}

void frame_apply(struct frame_state *state, const struct effect *effect)
{
	struct symbolic *registers = state->registers, *sp = &registers[REGISTER_SP];
	struct symbolic own = effect->reg >= 0 ? registers[effect->reg] : unknown;
	struct symbolic address = effect->base >= 0 && !effect->is_thread_local
					  ? plus(registers[effect->base], effect->displacement)
					  : unknown;

	switch (effect->action) {
	case ACTION_ADDRESS:
		registers[effect->reg] = address;
		break;
	case ACTION_LOAD:
		registers[effect->reg] = load(state, address);
		break;
	case ACTION_STORE:
		store(state, address, own);
		break;
	case ACTION_PUSH:
		*sp = plus(*sp, -8);
		store(state, *sp, own);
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
			forget(state, address, 0, effect->stored_bytes);
		clobber(state, effect->changed);
	}
	if (sp->base != BASE_CFA && sp->base < BASE_ANCHORS)
		*sp = anchor(effect->range.start, false);
}

bool frame_merge(struct frame_state *state, const struct frame_state *other, u64 address)
{
	struct frame_state before = *state;

	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (!same(state->registers[reg], other->registers[reg]))
			state->registers[reg] =
				reg == REGISTER_SP ? anchor(address, true) : unknown;
	for (int i = 0; i < FRAME_SLOTS; i++)
		if (!same(state->slots[i].value, load(other, state->slots[i].address)))
			state->slots[i] = (struct frame_slot){ 0 };
	return memcmp(&before, state, sizeof(before)) != 0;
}

static bool has_return_address(const struct frame_state *state)
{
	return same(load(state, return_slot), return_address);
}

bool frame_is_empty(const struct frame_state *state)
{
	return same(state->registers[REGISTER_SP], return_slot) && has_return_address(state);
}

/* A slot comes before the register itself, which a callee in Go or assembly may not preserve. */
static s8 saved_at(const struct frame_state *state, int reg)
{
	struct symbolic callers = { BASE_CALLERS + reg };

	for (int i = 0; i < FRAME_SLOTS; i++) {
		struct symbolic at = state->slots[i].address;

		if (same(state->slots[i].value, callers) && at.base == BASE_CFA && at.offset < 0 &&
		    at.offset >= G_MININT8 * 8 && at.offset % 8 == 0)
			return (s8)(at.offset / 8);
	}
	return same(state->registers[reg], callers) ? SAVED_NOWHERE : SAVED_UNKNOWN;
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
		if (same(state->registers[reg], return_address))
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
