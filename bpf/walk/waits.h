/* Looks into a thread's wait, and the parts of a walker that know of waits. */
#pragma once

#include "walk/runtimes.h"
#include "walk/system_calls.h"

/*
 * Fills in w->wait, for the thread whose registers are in w->stack and have not been unwound. The
 * state is what the kernel alone says. The walk is bound to the process's runtime, if it has one.
 */
int inspect_wait(struct walk *w, u32 state, s64 call, u32 flags);

static ALWAYS_INLINE bool has_text(struct walk *w, u64 address, const char *text, u32 bytes)
{
	const char *found = (const char *)w->scratch;
	u32 differences = !env_read(w, w->scratch, bytes, address);

#pragma GCC unroll 40
	for (u32 i = 0; i < bytes; i++)
		differences |= found[i] ^ text[i];
	return !differences;
}

/* Whether the target has the characters of this short literal there. It uses the scratch words. */
#define HAS_TEXT(w, address, literal) has_text(w, address, literal, sizeof(literal) - 1)

/* Corrects w->wait, and adds what only the runtime knows. */
DECLARE_PART(int, inspect_wait, struct walk *w)

/*
 * After an inspection, goes through the queue for the thread's GVL from its end, if the runtime
 * puts sleeping threads there. Start with 0; 0 is the end.
 */
DECLARE_PART(u64, queued_before, struct walk *w, u64 thread)
