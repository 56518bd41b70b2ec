/* An instruction in a copy of code. */
#pragma once

#include <string.h>

#include "elf/unwind/code.h"

/* 0 outside the code. */
static inline u32 word_at(const struct code *code, u64 address)
{
	u32 word = 0;

	if (range_contains(&code->range, address) && code->range.end - address >= sizeof(word))
		memcpy(&word, code->bytes + (address - code->range.start), sizeof(word));
	return word;
}
