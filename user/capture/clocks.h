/* A perf event on every online CPU, such as the timer interrupts of the events that sample. */
#pragma once

#include <bpf/libbpf.h>
#include <linux/perf_event.h>

#include "capture/event_type.h"

/* Runs the program at the event's frequency on every online CPU that is not idle. */
bool attach_clocks(struct capture *capture, const struct bpf_program *program, GError **error);
/* The same for any perf event, once in a recording. If it fails, errno says why. */
bool attach_on_each_cpu(struct capture *capture, const struct perf_event_attr *settings,
			const struct bpf_program *program);

/* Call it often. Once a second it takes in the CPUs that have come on line, or come back. */
void clocks_revive(struct clocks *clocks);
void clocks_free(struct clocks *clocks);
