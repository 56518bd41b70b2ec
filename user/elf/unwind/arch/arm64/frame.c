/* Frames on arm64, where a call leaves SP as it was, and the return address in LR. */
#include "elf/unwind/frame_state.h"
#include "rule_parts.h"

static const struct symbolic unknown, cfa = { BASE_CFA }, return_address = { BASE_RETURN_ADDRESS };

/* What the register held at the entry. It is X19 or one after that. */
static struct symbolic at_entry(int reg)
{
	if (reg == REGISTER_SP)
		return cfa;
	return reg == REGISTER_LR ? return_address : (struct symbolic){ BASE_CALLERS + reg };
}

struct frame_state frame_at_entry(void)
{
	struct frame_state state = { 0 };

	for (int reg = REGISTER_X19; reg < REGISTER_COUNT; reg++)
		state.registers[reg] = at_entry(reg);
	return state;
}

static struct symbolic value_of(const struct frame_state *state, int reg)
{
	return reg >= 0 ? state->registers[reg] : unknown;
}

static void set_register(struct frame_state *state, int reg, struct symbolic value)
{
	if (reg >= 0)
		state->registers[reg] = value;
}

/* Only those that could be the size of a frame are kept. */
static struct symbolic number_made(const struct frame_state *state, const struct effect *effect)
{
	struct symbolic low = effect->base >= 0 ? state->registers[effect->base]
						: (struct symbolic){ BASE_NUMBER };

	if (low.base != BASE_NUMBER || (u32)low.offset > G_MAXUINT16 ||
	    (u64)effect->displacement > G_MAXINT32 / 2)
		return unknown;
	return (struct symbolic){ BASE_NUMBER, low.offset + (s32)effect->displacement };
}

static struct symbolic sum_made(const struct frame_state *state, const struct effect *effect)
{
	struct symbolic term = value_of(state, effect->second);

	return term.base == BASE_NUMBER ? symbolic_plus(value_of(state, effect->base),
							effect->displacement * term.offset)
					: unknown;
}

static void store_register(struct frame_state *state, struct symbolic address,
			   struct symbolic value)
{
	frame_store(state, address, value.base == BASE_NUMBER ? unknown : value);
}

static void apply_to_memory(struct frame_state *state, const struct effect *effect)
{
	struct symbolic base = value_of(state, effect->base);
	struct symbolic address = symbolic_plus(base, effect->displacement);
	struct symbolic next = effect->is_pair ? symbolic_plus(address, 8) : unknown;

	if (effect->stored_bytes)
		frame_forget(state, address, 0, effect->stored_bytes);
	if (effect->action == ACTION_STORE) {
		store_register(state, address, value_of(state, effect->reg));
		store_register(state, next, value_of(state, effect->second));
	}
	frame_clobber(state, effect->changed);
	if (effect->moves_base)
		set_register(state, effect->base, symbolic_plus(base, effect->moves_base));
	if (effect->action != ACTION_LOAD)
		return;
	set_register(state, effect->reg, frame_load(state, address));
	if (effect->is_pair)
		set_register(state, effect->second, frame_load(state, next));
}

/* Assembly keeps its return address in a scratch register only if the callee leaves that alone. */
static void call(struct frame_state *state)
{
	for (int reg = 0; reg < REGISTER_X19; reg++)
		if (!symbolic_equal(state->registers[reg], return_address))
			state->registers[reg] = unknown;
	state->registers[REGISTER_LR] = unknown;
	/* Go's callees leave the word below SP, in which FP is saved. */
	frame_forget(state, state->registers[REGISTER_SP], G_MININT32, -8);
}

void frame_apply(struct frame_state *state, const struct effect *effect)
{
	const struct symbolic *sp = &state->registers[REGISTER_SP], sp_before = *sp;

	switch (effect->action) {
	case ACTION_ADDRESS:
		set_register(state, effect->reg,
			     symbolic_plus(value_of(state, effect->base), effect->displacement));
		break;
	case ACTION_NUMBER:
		set_register(state, effect->reg, number_made(state, effect));
		break;
	case ACTION_ADD:
		set_register(state, effect->reg, sum_made(state, effect));
		break;
	case ACTION_CALL:
		call(state);
		break;
	default:
		apply_to_memory(state, effect);
	}
	frame_name_sp(state, effect->range.start);
	/* Go fills a frame before it lowers SP, so what is below is kept until SP rises. */
	if (sp->base != sp_before.base || sp->offset > sp_before.offset)
		frame_forget(state, *sp, G_MININT32, 0);
}

bool frame_is_empty(const struct frame_state *state)
{
	return symbolic_equal(state->registers[REGISTER_SP], cfa) &&
	       symbolic_equal(state->registers[REGISTER_LR], return_address);
}

/* A slot comes before the register itself, which a callee in Go or assembly may not preserve. */
static s64 saved_at(const struct frame_state *state, int reg)
{
	for (int i = 0; i < FRAME_SLOTS; i++) {
		struct symbolic at = state->slots[i].address;

		if (symbolic_equal(state->slots[i].value, at_entry(reg)) && at.base == BASE_CFA &&
		    at.offset < 0 && at.offset % 8 == 0)
			return at.offset;
	}
	return symbolic_equal(state->registers[reg], at_entry(reg)) ? SAVED_NOWHERE : SAVED_UNKNOWN;
}

/* It has made a frame record. */
bool frame_shows_entry(const struct frame_state *state)
{
	s64 link = saved_at(state, REGISTER_LR);

	return link < 0 && saved_at(state, REGISTER_FP) == link - 8;
}

/* Those whose values the walk knows best have the highest numbers. */
static bool find_cfa(const struct frame_state *state, struct frame_recipe *recipe)
{
	for (int reg = REGISTER_COUNT; reg--;) {
		recipe->reg = reg;
		recipe->offset = -(s64)state->registers[reg].offset;
		if (reg != REGISTER_LR && state->registers[reg].base == BASE_CFA)
			return true;
	}
	return false;
}

static union unwind_rule rule_for_moved_return(const struct frame_state *state)
{
	struct symbolic sp = state->registers[REGISTER_SP];

	for (int reg = 0; sp.base == BASE_CFA && reg < REGISTER_X19; reg++) {
		union unwind_rule rule = { { RULE_RETURN_IN_REGISTER, -sp.offset / 8, reg } };

		if (symbolic_equal(state->registers[reg], return_address) &&
		    rule.offset * 8LL == -sp.offset)
			return rule;
	}
	return (union unwind_rule){ .kind = RULE_UNSUPPORTED };
}

union unwind_rule frame_rule(const struct frame_state *state, enum frame_trust trust)
{
	struct frame_recipe recipe = { 0 };

	for (int reg = REGISTER_X19; reg <= REGISTER_LR; reg++)
		recipe.saved[reg] = saved_at(state, reg);
	if (recipe.saved[REGISTER_LR] == SAVED_UNKNOWN)
		return rule_for_moved_return(state);
	if (!find_cfa(state, &recipe))
		return (union unwind_rule){ .kind = RULE_UNSUPPORTED };
	/* Go changes it only for another g of the same thread, which serves a walk as well. */
	if (trust == TRUST_GO && recipe.saved[REGISTER_X28] == SAVED_UNKNOWN)
		recipe.saved[REGISTER_X28] = SAVED_NOWHERE;
	return rule_from_recipe(trust == TRUST_GO ? RULE_REGISTER : RULE_CHECKED, &recipe);
}
