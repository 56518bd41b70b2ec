/* An instruction, reduced to what it does to the stack and to registers that could point there. */
#pragma once

#include "elf/unwind/code.h"

enum {
	NO_REGISTER = -1,
	/* Only as a base. The displacement is then a link-time address. */
	FIXED_ADDRESS = -2,
};

/* The first few concern whole 64-bit registers. */
enum action {
	/* It changes the registers in `changed`, and `stored_bytes` at the address. */
	ACTION_OTHER,
	ACTION_ADDRESS, /* reg = address, which covers a copy and the adding of a constant */
	ACTION_LOAD,    /* reg = *address */
	ACTION_STORE,   /* *address = reg */
	ACTION_NUMBER,  /* reg = displacement, or on arm64 that added to a base */
	ACTION_ADD,     /* reg = base + displacement * second */
	ACTION_PUSH,
	ACTION_POP,
	ACTION_LEAVE,
	/* These say no more than ACTION_OTHER, but have an address. */
	ACTION_COMPARE,
	ACTION_SUBTRACT,
	ACTION_PADDING,
	ACTION_SYSTEM_CALL,
	ACTION_CALL,
	ACTION_BRANCH,
	/* The next instruction does not follow these. */
	ACTION_JUMP,
	ACTION_INDIRECT_JUMP,
	ACTION_RETURN,
	ACTION_TRAP,
	/* No instruction, or none that a program would have. */
	ACTION_INVALID,
};

struct effect {
	struct address_range range;
	enum action action;
	s8 reg;
	/* The address is base + displacement. Of a jump or branch, the target. */
	s8 base;
	/* Of a load or store of a pair, the register whose word follows that of reg. */
	s8 second;
	bool is_pair;
	/* What is added to the base after the access. */
	s16 moves_base;
	bool is_thread_local;
	/* An indirect jump through a register that is kept for leaving a function. */
	bool is_tail_call;
	u8 stored_bytes;
	s64 displacement;
	/* A bit for each register. */
	u32 changed;
};

/* These are in the processor's folder. */
struct effect effect_at(const struct code *code, u64 address);
/* Marks what the code's own calls lead to, and where it can, those that do not return. */
void mark_callees(struct code *code);
/* Zeros, with which no function begins. */
bool is_filler(const struct code *code, u64 address);

static inline bool goes_on(const struct effect *effect)
{
	return effect->action < ACTION_JUMP;
}
