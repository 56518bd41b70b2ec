/* A perf event on every online CPU, such as the timer of the events that sample. One thread's. */
#pragma once

#include <linux/perf_event.h>

#include "kernel/kernel.h"

struct cpu_events;

/* Runs the program for each of the events. If it fails, errno says why. */
struct cpu_events *cpu_events_new(const struct kernel *kernel, const char *program,
				  const struct perf_event_attr *settings);
/* The same, so many times a second on every CPU that is not idle. */
struct cpu_events *cpu_timers_new(const struct kernel *kernel, const char *program, u32 frequency,
				  GError **error);
void cpu_events_free(struct cpu_events *events);

/* Call it often. Once a second it takes in the CPUs that have come on line, or come back. */
void cpu_events_revive(struct cpu_events *events);
