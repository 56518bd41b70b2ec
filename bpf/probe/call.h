/*
 * Tells when a thread's outermost call of a function begins and ends, from hits of the sites that
 * elf/calls/sites.h finds. Nothing is written to the target's stack.
 *
 * A call is known by what it must leave as it found it: the stack pointer, the return address and
 * the preserved registers. So one that an exception or a longjmp has left never ends, and the
 * return of another is not taken for its own. A thread with fibers may have several open.
 */
#pragma once

#include "arch_calls.h"
#include "call_roles.h"
#include "probe/hit.h"

enum {
	/* Past this, the oldest is forgotten. */
	MAX_OPEN_CALLS = 32,
	NO_CALL = -1,
};

struct open_call {
	/* 0 for a free place. */
	u64 signature;
	u64 start_ns;
	struct call_frame frame;
	/* A hash of its caller's raw frame, or 0 if that is not known. */
	u64 caller;
	u64 starts_over;
};

/* One thread's. It starts as zeros. */
struct open_calls {
	struct open_call at[MAX_OPEN_CALLS];
};

static __always_inline struct open_call *call_at(struct open_calls *calls, u32 place)
{
	return &calls->at[bounded(place, MAX_OPEN_CALLS)];
}

/* Call both at each hit, in this order. Each gives a call's place, or NO_CALL. */

/*
 * The outermost call that this hit begins. The walk is that of this hit, or NULL: without one, a
 * call may be taken to be inside another that was left, or that is on another fiber.
 */
int call_begins(struct open_calls *calls, struct probe_thread *t, struct walk *w);
/* The one that it ends, by CALL_RETURNS or CALL_JUMPS_AWAY. Its start_ns can still be read. */
int call_ends(struct open_calls *calls, struct probe_thread *t);
