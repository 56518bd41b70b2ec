/* A copy of some code, with marks. */
#pragma once

#include "elf/elf_file.h"

enum byte_mark {
	BYTE_IS_GLOBAL = 1,
	BYTE_IS_CALLED = 2,
	/* A function seems to begin there. */
	BYTE_IS_ENTRY = BYTE_IS_GLOBAL | BYTE_IS_CALLED,
	BYTE_WAS_TRIED = 4,
	/* No path is followed past this instruction, such as a call that seems not to return. */
	BYTE_ENDS_PATH = 8,
	/* A function of the C library that never returns begins there. */
	BYTE_NEVER_RETURNS = 16,
};

struct code {
	struct address_range range;
	/* For each byte, what its reader has noted. */
	u8 *marks;
	u8 bytes[];
};

/* It is cut short where the file ends. The caller frees it with g_free. */
struct code *code_read(const struct elf_file *file, struct address_range range);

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
