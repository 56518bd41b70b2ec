/*
 * Runs a program one instruction at a time, and keeps a list of the calls that it has made and not
 * returned from. That list is the answer with which the native walk is compared at each of them.
 */
#pragma once

#include "support/suite.h"

struct stepped {
	/* Instructions at which the walk was whole, and had the right callers. */
	int whole;
	/* It was marked, and had the right callers as far as it went. */
	int marked;
	int wrong;
	/* As folded stacks, each instruction once for each list of callers. They last for the test.
	 */
	const char *whole_stacks, *marked_stacks, *wrong_stacks;
};

/* Follows the main thread from its first breakpoint instruction to its second. */
struct stepped step_through(const char *format, ...) G_GNUC_PRINTF(1, 2);
/*
 * Follows the first thread or process that the command clones, for its first few instructions, and
 * then the parent for as many.
 */
struct stepped step_after_clone(const char *command);

#define assert_every_step_whole(stepped)                                                           \
	ck_assert_msg((stepped).whole && !(stepped).marked && !(stepped).wrong,                    \
		      "%d whole, %d marked, %d wrong:\n%.2000s\n%.2000s", (stepped).whole,         \
		      (stepped).marked, (stepped).wrong, (stepped).marked_stacks,                  \
		      (stepped).wrong_stacks)
