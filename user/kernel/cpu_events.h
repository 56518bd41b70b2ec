/* A perf event on every online CPU, such as the timer interrupts of the events that sample. */
#pragma once

#include <bpf/libbpf.h>
#include <linux/perf_event.h>

#include "trigger/event.h"

/* Runs the program at the event's frequency on every online CPU that is not idle. */
bool attach_timers(struct capture *capture, const struct bpf_program *program, GError **error);
/* The same for any perf event, once in a recording. If it fails, errno says why. */
bool attach_on_each_cpu(struct capture *capture, const struct perf_event_attr *settings,
			const struct bpf_program *program);

/* Call it often. Once a second it takes in the CPUs that have come on line, or come back. */
void cpu_events_revive(struct cpu_events *clocks);
void cpu_events_free(struct cpu_events *clocks);
