/* What CPython knows at its probes. The walk is bound to it. */
#pragma once

#include "walk/events.h"

/* The flags of a pause's leaf are the generation, and above that the reason. */
enum {
	PYTHON_OLDEST_GENERATION = 2,
	PYTHON_REASON_SHIFT = 8,
	PYTHON_NO_REASON = 0xff,
};

/* The arguments of the pause's beginning. */
enum {
	PYTHON_PAUSE_THREAD,
	PYTHON_PAUSE_GENERATION,
	PYTHON_PAUSE_REASON,
	/* Of the generations in the interpreter's state, or 0. */
	PYTHON_PAUSE_OFFSET,
};
