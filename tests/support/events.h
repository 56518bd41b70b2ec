/* What the tests of probes and runtime events share. */
#pragma once

#include "support/recorded.h"

#define PROBED BUILT_PROGRAM("probed")
#define LEAKY BUILT_PROGRAM("leaky")
#define GROWER BUILT_PROGRAM("grower")

enum {
	FIB_18_CALLS = 8361
};

/* The saved profile as folded stacks, with these options of report. */
const char *folded_view(const struct recorded *recorded, const char *options);
/* The nth of the numbers that begin a text, from 0. */
int64_t printed_number(const char *text, unsigned n);
/* Runs record, which must exit with that status, and gives its messages. */
const char *refusal(int status, const char *arguments);
/* Gives a child that has said "ready" a line, and records until it exits. run.out is its next line.
 */
struct recorded record_released(const char *options, struct child *child);

#define assert_near(value, expected, fraction)                                                     \
	ck_assert_double_eq_tol((double)(value), (double)(expected),                               \
				(fraction) * (double)(expected))

/* Within 10% of the microseconds that the program measured by its CPU clock. */
#define assert_ran_for(recorded, value, measured)                                                  \
	assert_between(value, 0.9 * (double)(measured),                                            \
		       1.1 * (double)(measured) + (recorded)->stolen, (recorded)->run.out)

/*
 * Of a program that runs fib(18), and then a catcher whose thrower recurses five times. The catcher
 * then sleeps, and prints for how many microseconds. The prefix is that of those names.
 */
void assert_fib_calls(const struct recorded *calls, const char *prefix);
/* Of leaky at -i 1, with --live. */
void assert_leaks(const struct recorded *live);

/* The arguments of grower that each make 16 MiB resident and keep 4, and a check of them under -e
 * rss. */
#define GROWER_WAYS "unmap discard map_over lower_break remap populate huge read_into threads"
void assert_grower_ways(const struct recorded *growth, double tolerance);
