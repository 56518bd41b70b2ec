/* Workloads of a busy machine, which the tests run small and the benchmarks large. */
#pragma once

#include "support/recorded.h"

#define UNTIDY(name) "tests/programs/untidy/" name

/* Records a command, from when it has printed "ready" to its end. It is then sent a line. */
struct recorded record_when_ready(const char *options, struct child *ready);

struct outcome {
	struct recorded recorded;
	/* The samples of the workload, dropped ones included, and what its CPU time is worth. */
	double samples;
	double expected;
	/* What the stolen time is worth. */
	double stolen;
	/* The share of those samples that have no mark of being incomplete. */
	double whole;
};

/* Perl, Ruby and Python processes of about 50 ms, less the first of each. */
struct outcome record_short_scripts(int hertz, int rounds);
/* The samples of those of one name in their function `work`, against their own clocks. */
struct outcome work_of_scripts(const struct outcome *scripts, int hertz, const char *name,
			       const char *function);
/* Processes that hardly ever have the same stack twice, for this much CPU time each. */
struct outcome record_branching(int hertz, int processes, double seconds);

/* The most that the profiler held while one part of the binaries ran. */
struct footprint {
	int descriptors;
	int64_t resident_bytes;
	int64_t map_bytes;
};

enum {
	CHURN_PARTS = 5
};

/* Each of so many binaries runs so many times, for so long. */
struct outcome record_churn(int hertz, int binaries, int runs, double seconds,
			    struct footprint footprints[CHURN_PARTS]);
/*
 * Each runs once, for at least so long, and until the profiler has opened it. So none is missed,
 * however far the profiler falls behind. Also gives the most descriptors that the profiler held.
 */
struct outcome record_watched_churn(int hertz, int binaries, double seconds, int *most_open);

/* The test fails if the samples are off by more than this fraction, and what chance explains. */
void assert_adds_up(const struct outcome *outcome, double fraction);
