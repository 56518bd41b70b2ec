/* What the triggers that count hits share: their threads' state, and warnings about their cost. */
#pragma once

#include "trigger/trigger.h"

/* The way into the kernel and back, which no program can time. tests/bench measures it. */
enum {
	BREAKPOINT_NS = 1200,
	KERNEL_HIT_NS = 200,
};

struct hit_meter {
	const struct event *event;
	struct feedback *feedback;
	const volatile struct probe_meter *counts;
	u64 hit_ns;
	bool has_warned;
	/* The counts when the provisional probes were seen to be retired, or zeros. */
	struct probe_meter at_retirement;
};

/* For a trigger's configure: switches on what bpf/probe/hit.h needs. */
void hits_configure(const struct event *event, struct kernel *kernel);

/* For its attach. */
bool hits_attach(struct hit_meter *meter, const struct trigger_options *options, u64 hit_ns,
		 GError **error);

/* Warns, once, if the hits slow the target by more than a tenth. */
void hits_poll(struct hit_meter *meter);
/* The same, and warns of what there was no room for. */
void hits_stop(struct hit_meter *meter);

/* The leaf of --arg. */
name_leaf_function name_argument;
