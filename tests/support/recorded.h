/* Records for tests, and asks questions of the result. Everything lives until the test ends. */
#pragma once

#include <stdint.h>

#include "support/run.h"

struct recorded {
	/* out is what the command printed; err is the profiler's own messages, and the command's.
	 */
	struct run run;
	const char *folded;
	/* The paths of the saved profile and of the statistics. */
	const char *saved;
	const char *stats;
	/*
	 * What a hypervisor took from the CPUs meanwhile, in microseconds. To a thread's CPU clock
	 * that is time off the CPU; to the scheduler and to timers the thread was running.
	 */
	double stolen;
};

/* Runs `wholestack record` with these arguments, which must name a target. It must succeed. */
struct recorded record(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Records every process of a new PID namespace, while a shell script runs there. */
struct recorded record_everything(const char *arguments, const char *script);

/* Later recordings are made by this program, in place of the one under test. */
void record_with(const char *program);

/* Starts a command line that has `--ready-fd 3`, and returns once stacks are being taken. */
struct child profiler_start(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A recording in the background. */
struct recorder {
	struct child child;
	struct recorded result;
	const char *folded_path;
	const char *messages_path;
	double stolen_before;
};

/* Returns once stacks are being taken. */
struct recorder recorder_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Until the profiler has printed the text. */
void wait_for_message(const struct recorder *recorder, const char *text);
/* Sends the signal unless it is 0, and waits. The recording must succeed. */
struct recorded recorder_finish(struct recorder *recorder, int signal);

/*
 * Records a shell script while the profiler is stopped. No table is made meanwhile, and each of the
 * script's processes has ended before any of its samples is seen.
 */
struct recorded record_while_stopped(const char *arguments, const char *script);

/*
 * Attaches to a command once it says "ready", sends it a line, and records until it says "done".
 * What it printed between the two is run.out.
 */
struct recorded record_until_done(const char *options, const char *command);

/* A number from --stats. */
int64_t recorded_stat(const struct recorded *recorded, const char *name);
/* Stacks that were taken and then lost. Missed ticks are not: they go by the machine's speed. */
int64_t recorded_losses(const struct recorded *recorded);
/* The fraction of all samples, dropped ones included, whose stack is whole. */
double recorded_whole(const struct recorded *recorded);

/* The lines whose stack, without its value, matches the regular expression. */
const char *folded_select(const char *folded, const char *pattern);
/* The other lines. */
const char *folded_reject(const char *folded, const char *pattern);
/* The sum of the matching lines' values. "" matches all. */
int64_t folded_sum(const char *folded, const char *pattern);
/* That sum, as a fraction of the total. */
double folded_share(const char *folded, const char *pattern);

#define assert_share(folded, pattern, least)                                                       \
	ck_assert_msg(folded_share(folded, pattern) >= (least),                                    \
		      "%.4f match '%s', and these do not: %.6000s", folded_share(folded, pattern), \
		      pattern, folded_reject(folded, pattern))
#define assert_whole(recorded, least)                                                              \
	ck_assert_msg(recorded_whole(recorded) >= (least), "%s%.6000s", (recorded)->run.err,       \
		      folded_select((recorded)->folded, "\\[(unwind failed|truncated|unnamed)"))

/* The interpreters under test: Debian's, unless `make test-full` names another build. */
#define TEST_RUBY (g_getenv("TEST_RUBY") ?: "/usr/bin/ruby")
#define TEST_PERL (g_getenv("TEST_PERL") ?: "/usr/bin/perl")
#define TEST_PYTHON (g_getenv("TEST_PYTHON") ?: "/usr/bin/python3")
#define TEST_NODE (g_getenv("TEST_NODE") ?: "/usr/bin/node")
#ifdef __aarch64__
#define TEST_JAVA (g_getenv("TEST_JAVA") ?: "/usr/lib/jvm/java-17-openjdk-arm64/bin/java")
#else
#define TEST_JAVA (g_getenv("TEST_JAVA") ?: "/usr/lib/jvm/java-17-openjdk-amd64/bin/java")
#endif
