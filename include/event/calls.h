/* What the two halves of -e calls share, with the runtimes. */
#pragma once

#include "probe.h"

/* The site's arguments are on the right. */
enum {
	/* The function's frame is the thread's newest. */
	PROBE_CALL = FIRST_EVENT_ROLE,
	PROBE_RETURN,
	PROBE_MAYBE_CALL,  /* the code that runs next, which is a call's if that is its start */
	PROBE_NATIVE_CALL, /* the function, which is written in C and gets no frame */
	PROBE_TRACED,      /* a tracer's event, its frame, who is told of it, TRACED_EVENTS */
};

/* The runtime's numbers for the two events that count. */
#define TRACED_EVENTS(call, return ) ((s64)(return ) << 32 | (call))

/* The leaves of calls: whether the stack's newest function runs on, or its caller does. */
enum {
	LEAF_RUNNING = 1,
	LEAF_RETURNING,
};
