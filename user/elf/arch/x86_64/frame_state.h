/* What is known of a function's frame before one of its instructions. */
#pragma once

#include "effect.h"
#include "rule_parts.h"

enum {
	FRAME_SLOTS = 12
};

/* A number that is not known, but has a name, plus an offset. Zeros stand for anything. */
struct symbolic {
	u32 base;
	s32 offset;
};

struct frame_state {
	struct symbolic registers[REGISTER_COUNT];
	/* Words of the stack. An unused one has zeros. */
	struct frame_slot {
		struct symbolic address, value;
	} slots[FRAME_SLOTS];
};

/* How far a function's code is taken at its word. */
enum frame_trust {
	/* It is only thought to be a function: each step from it is checked. */
	TRUST_NOTHING,
	/* Go's table lists it. It may change stacks, and its callees do not preserve BP. */
	TRUST_GO,
};

struct frame_state frame_at_entry(void);
void frame_apply(struct frame_state *state, const struct effect *effect);
/* Keeps what also holds in the other state, with which it meets there. True if it has changed. */
bool frame_merge(struct frame_state *state, const struct frame_state *other, u64 address);
/* SP points to the return address. */
bool frame_is_empty(const struct frame_state *state);
/* RULE_UNSUPPORTED if nothing leads to the return address. */
union unwind_rule frame_rule(const struct frame_state *state, enum frame_trust trust);
