/* What following code needs to know of x86-64. */
#pragma once

enum {
	CODE_ALIGNMENT = 1,
	/* Some bytes that look like a call are parts of other instructions. */
	CALLS_ARE_CERTAIN = 0,
	FRAME_SLOTS = 12,
};
