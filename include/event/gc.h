/* What the two halves of -e gc share, with the runtimes. */
#pragma once

#include "probe.h"

/* The site's arguments are on the right. */
enum {
	/* A pause is sure to follow in the same frame, and its stack is better taken here. */
	PROBE_PAUSE_NEAR = FIRST_EVENT_ROLE,
	/* The runtime says what the arguments of these are. */
	PROBE_PAUSE_BEGIN,
	PROBE_PAUSE_MARKED,
	PROBE_PAUSE_END,
	/* One thread asks for an operation that may collect, and another runs it. */
	PROBE_OPERATION_ASKED, /* the operation */
	PROBE_OPERATION_RUN,   /* the same */
	/* The runtime looks up the name of a reason to collect. */
	PROBE_REASON_ASKED, /* the reason */
	PROBE_REASON_NAMED, /* the name */
};

enum pause_phase {
	PHASE_WHOLE,
	PHASE_MARKING,
	PHASE_SWEEPING,
};

/* What a runtime keeps of a pause of its collector. */
struct pause {
	/* Of the probes at its beginning and its end. */
	u64 arguments[PROBE_ARGUMENTS];
	u64 end_arguments[PROBE_ARGUMENTS];
	/* The runtime's own. */
	u64 before[2];
	/* The phase that it begins in. */
	u32 phase;
	/* A pause that begins deeper in the stack is part of this one. */
	u32 may_nest;
	/* Its thread runs the operations that others ask for. */
	u32 runs_operations;
	/* How many collections began in it. */
	u32 collections;
	/* The latest reason whose name the thread looked up, and the address of that name. */
	u32 reason;
	u64 reason_name;
};

/*
 * A pause's leaf is a symbol. The runtime fills in its flags and parts; its first_line holds the
 * phase, and above that the class of the pause's length.
 */
enum {
	PHASE_BITS = 2,
	/* Each doubling of the length is cut into this power of two of classes. */
	LENGTH_CLASS_BITS = 4,
};
