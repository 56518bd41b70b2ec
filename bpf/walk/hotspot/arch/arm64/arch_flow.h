/* The code of arm64 that flow.c looks for. */
#pragma once

#include "walk/hotspot/hotspot.h"

enum {
	/* At a time. */
	SCANNED_BYTES = INSTRUCTION_BYTES,
};

/* Where a conditional jump goes, if one ends here. The code is the eight bytes before. */
static ALWAYS_INLINE u64 jump_target(u64 end, u64 code)
{
	return is_branch(code >> 32) ? branch_target(code >> 32, end - INSTRUCTION_BYTES) : end;
}

static ALWAYS_INLINE bool ends_in_epilogue(u64 code)
{
	return is_return(code >> 32);
}
