/* What the tests of waits share between this machine and the guest. */
#pragma once

#include "support/recorded.h"

/* The sum of the numbers on the lines that are this label, a space and a number. There must be one.
 */
int64_t printed_sum(const char *out, const char *label);

#define assert_near(value, expected, fraction, context)                                            \
	assert_between(value, (1 - (fraction)) * (double)(expected),                               \
		       (1 + (fraction)) * (double)(expected), context)

/*
 * The time of the stacks that match is within 10% of what the program printed under this label. Its
 * clocks cannot tell that from waiting for a CPU, which it printed under "LABEL queued", or from
 * stolen time. Those lower the bound, but never by more than half.
 */
void assert_waited(const struct recorded *recorded, const char *pattern, const char *label);
/*
 * Records -e gvl for a program that prints the labels "busy" and "sleepy". A run in which those two
 * doubts come to more than that half is made again, a few times at most.
 */
struct recorded record_gvl_waits(const char *arguments);

/*
 * The same for a program that prints under "held" how long it held a lock with the thread in its
 * wait. The thread's own clock, which also counts its waits for a CPU, is the upper bound.
 */
void assert_waited_for_lock(const struct recorded *recorded, const char *pattern,
			    const char *label);

/* Starts a command, and waits for it to say "ready". */
struct child start_ready(const char *command);
/* The dump's paragraph about the thread of this name. */
const char *dumped_thread(const char *dump, const char *name);

/*
 * Dumps a program that prints a line for some of its suspended tasks, with the title, a tab and
 * each frame's FILE:LINE, and then how many tasks it has. The dump must agree with all of that.
 */
const char *assert_dumped_tasks(const char *command, const char *noun);
/* The dump's paragraph about the first thread or task that has a frame that matches. */
const char *dumped_with_frame(const char *dump, const char *frame);

/* Each of these runs a program, records or dumps it, and checks the result. */
void assert_stuck_threads_add_up(void);
void assert_native_dump(void);
void assert_mutex_waits(void);
/* The extension, which may be "", is gvl_hooks. */
struct recorded assert_gvl_waits(const char *ruby, double seconds, const char *extension);
