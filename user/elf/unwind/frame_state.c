#include "elf/unwind/frame_state.h"

#include <string.h>

enum {
	MAX_OFFSET = 1 << 28
};

static const struct symbolic unknown;

static struct symbolic anchor(u64 address, bool is_before)
{
	return (struct symbolic){ BASE_ANCHORS + (u32)(address % MAX_OFFSET) * 2 + is_before };
}

struct symbolic symbolic_plus(struct symbolic value, s64 offset)
{
	if (!offset)
		return value;
	if (!is_on_stack(value) || offset < -MAX_OFFSET || offset > MAX_OFFSET ||
	    ABS(value.offset + offset) > MAX_OFFSET)
		return unknown;
	return (struct symbolic){ value.base, (s32)(value.offset + offset) };
}

struct symbolic frame_load(const struct frame_state *state, struct symbolic address)
{
	for (int i = 0; address.base && i < FRAME_SLOTS; i++)
		if (symbolic_equal(state->slots[i].address, address))
			return state->slots[i].value;
	return unknown;
}

void frame_forget(struct frame_state *state, struct symbolic address, s64 from, s64 to)
{
	for (int i = 0; address.base && i < FRAME_SLOTS; i++) {
		s64 distance = (s64)state->slots[i].address.offset - address.offset;

		if (state->slots[i].address.base == address.base && distance + 8 > from &&
		    distance < to)
			state->slots[i] = (struct frame_slot){ 0 };
	}
}

void frame_store(struct frame_state *state, struct symbolic address, struct symbolic value)
{
	frame_forget(state, address, 0, 8);
	for (int i = 0; is_on_stack(address) && value.base && i < FRAME_SLOTS; i++) {
		if (!state->slots[i].address.base) {
			state->slots[i] = (struct frame_slot){ address, value };
			return;
		}
	}
}

void frame_clobber(struct frame_state *state, u32 changed)
{
	for (; changed; changed &= changed - 1)
		state->registers[__builtin_ctz(changed)] = unknown;
}

void frame_name_sp(struct frame_state *state, u64 address)
{
	if (!is_on_stack(state->registers[REGISTER_SP]))
		state->registers[REGISTER_SP] = anchor(address, false);
}

bool frame_merge(struct frame_state *state, const struct frame_state *other, u64 address)
{
	struct frame_state before = *state;

	for (int reg = 0; reg < REGISTER_COUNT; reg++)
		if (!symbolic_equal(state->registers[reg], other->registers[reg]))
			state->registers[reg] =
				reg == REGISTER_SP ? anchor(address, true) : unknown;
	for (int i = 0; i < FRAME_SLOTS; i++)
		if (!symbolic_equal(state->slots[i].value,
				    frame_load(other, state->slots[i].address)))
			state->slots[i] = (struct frame_slot){ 0 };
	return memcmp(&before, state, sizeof(before)) != 0;
}
