/* What benchmarks share: rounds of a measurement, and the cost that no sampler can avoid. */
#pragma once

#include "support/recorded.h"

enum {
	ROUNDS = 5
};

/* Prints a line with the median and the range, and gives the median. It sorts the values. */
double print_figure(const char *name, double *values, size_t count, const char *unit);

/* A figure is taken with both builds in turn, round by round, so that both meet the same noise. */
enum build {
	BASELINE,
	THIS_BUILD,
	BUILDS
};

/* The path of a build's program. The baseline is that of scripts/build-baseline.sh. */
const char *build_program(enum build build);
/* Makes record, record_everything and recorder_start run that build from now on. */
void use_build(enum build build);
/* That build's agent, which writes to a folder of its own. It returns at once. */
struct child agent_start(enum build build, int pid, int period_seconds);
/* Prints the figure of each build, and the ratio of each round's pair. It sorts the values. */
void print_comparison(const char *name, double values[BUILDS][ROUNDS], const char *unit);

/* Prints a line with how many stacks are whole, and how many language frames have a name. */
void print_quality(const char *workload, const struct recorded *recorded);

/* The time that one interrupt of a 99 Hz timer, with no program attached, takes from a spinning
 * thread. */
double bare_interrupt_us(void);

/* The kernel times BPF programs from now until the calling test ends. */
void time_bpf_programs(void);
double bpf_us_per_sample(const struct recorded *recorded);
/* In user space and in BPF, from its start to its end. */
double profiler_cpu_seconds(const struct recorded *recorded);
/* Of all the threads of a running process, so far. */
double cpu_seconds_of(int pid);
