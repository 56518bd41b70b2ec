/* What following code needs to know of arm64. */
#pragma once

enum {
	CODE_ALIGNMENT = 4,
	/* A constant among the code hardly ever passes for a call of something near. */
	CALLS_ARE_CERTAIN = 1,
	/* A function may save twelve registers. */
	FRAME_SLOTS = 16,
};
