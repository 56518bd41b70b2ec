/* What is known of a function's frame before one of its instructions. */
#pragma once

#include "arch.h"
#include "arch_frame.h"
#include "elf/unwind/effect.h"
#include "unwind.h"

enum base {
	BASE_UNKNOWN,
	BASE_CFA,
	BASE_RETURN_ADDRESS,
	/* The offset is the whole value. */
	BASE_NUMBER,
	/* Plus a register: what the caller had in that. */
	BASE_CALLERS,
	/* From here on: what SP was after it had been aligned or loaded at some instruction. */
	BASE_ANCHORS = BASE_CALLERS + REGISTER_COUNT,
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
	/* Go's table lists it. It may change stacks, and its callees preserve no register. */
	TRUST_GO,
};

static inline bool symbolic_equal(struct symbolic a, struct symbolic b)
{
	return a.base == b.base && a.offset == b.offset;
}

static inline bool is_on_stack(struct symbolic value)
{
	return value.base == BASE_CFA || value.base >= BASE_ANCHORS;
}

/* Only addresses on the stack are followed through arithmetic. */
struct symbolic symbolic_plus(struct symbolic value, s64 offset);
struct symbolic frame_load(const struct frame_state *state, struct symbolic address);
void frame_store(struct frame_state *state, struct symbolic address, struct symbolic value);
/* Forgets the slots that overlap the bytes from..to, which count from the address. */
void frame_forget(struct frame_state *state, struct symbolic address, s64 from, s64 to);
/* Forgets registers, a bit each. */
void frame_clobber(struct frame_state *state, u32 changed);
/* After the instruction at that address, which may have left SP unknown. */
void frame_name_sp(struct frame_state *state, u64 address);
/* Keeps what also holds in the other state, with which it meets there. True if it has changed. */
bool frame_merge(struct frame_state *state, const struct frame_state *other, u64 address);

/* The rest is in the processor's folder. */
struct frame_state frame_at_entry(void);
void frame_apply(struct frame_state *state, const struct effect *effect);
/* SP and the return address are where they were at the entry. */
bool frame_is_empty(const struct frame_state *state);
/* The code has done what only the start of a function does. */
bool frame_shows_entry(const struct frame_state *state);
/* RULE_UNSUPPORTED if nothing leads to the return address. */
union unwind_rule frame_rule(const struct frame_state *state, enum frame_trust trust);
