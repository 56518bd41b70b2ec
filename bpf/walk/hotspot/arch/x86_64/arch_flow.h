/* The code of x86-64 that flow.c looks for. */
#pragma once

#include "walk/hotspot/hotspot.h"

enum {
	/* At a time. */
	SCANNED_BYTES = 1,
};

/* test [reg], eax */
static ALWAYS_INLINE bool is_safepoint_poll(u64 code)
{
	code >>= code_begins(code, 0x41, 1) ? 8 : 0;
	return (code & 0x38ff) == 0x85 && (code >> 14 & 3) != 3;
}

/* Where a conditional jump goes, if one ends here. The code is the eight bytes before. */
static ALWAYS_INLINE u64 jump_target(u64 end, u64 code)
{
	if ((code >> 16 & 0xf0ff) == 0x800f)
		return end + (s32)(code >> 32);
	return (code >> 48 & 0xf0) == 0x70 ? end + (s8)(code >> 56) : end;
}

/* pop rbp, and the first two bytes of the poll at a return. */
static ALWAYS_INLINE bool ends_in_epilogue(u64 code)
{
	return code_begins(code >> 40, 0x5d493b, 3) || code_begins(code >> 40, 0x5d4d8b, 3) ||
	       code_begins(code >> 40, 0x5d498b, 3);
}
