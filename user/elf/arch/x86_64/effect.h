/* An instruction, reduced to what it does to the stack and to registers that could point there. */
#pragma once

#include "elf/elf_file.h"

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
	ACTION_NUMBER,  /* reg = displacement */
	ACTION_PUSH,
	ACTION_POP,
	ACTION_LEAVE,
	/* These say no more than ACTION_OTHER, but have an address. */
	ACTION_COMPARE,
	ACTION_SUBTRACT,
	ACTION_PADDING,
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
	bool is_thread_local;
	u8 stored_bytes;
	s64 displacement;
	/* A bit for each register. */
	u32 changed;
};

enum byte_mark {
	BYTE_IS_GLOBAL = 1,
	BYTE_IS_CALLED = 2,
	/* A function seems to begin there. */
	BYTE_IS_ENTRY = BYTE_IS_GLOBAL | BYTE_IS_CALLED,
	BYTE_WAS_TRIED = 4,
};

/* A copy of some code. */
struct code {
	struct address_range range;
	/* For each byte, what its reader has noted. */
	u8 *marks;
	u8 bytes[];
};

/* It is cut short where the file ends. The caller frees it with g_free. */
struct code *code_read(const struct elf_file *file, struct address_range range);
struct effect effect_at(const struct code *code, u64 address);

static inline bool goes_on(const struct effect *effect)
{
	return effect->action < ACTION_JUMP;
}

static inline void code_mark(struct code *code, u64 address, enum byte_mark mark)
{
	if (range_contains(&code->range, address))
		code->marks[address - code->range.start] |= mark;
}

static inline bool code_has_mark(const struct code *code, u64 address, enum byte_mark mark)
{
	return range_contains(&code->range, address) &&
	       code->marks[address - code->range.start] & mark;
}
