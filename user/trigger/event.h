/*
 * An event is a description: what fires its BPF program, and what its values and leaves mean. It is
 * a file in bpf/event, one in user/event and a row in user/event/list.c.
 */
#pragma once

#include "kernel/kernel.h"
#include "probe.h"
#include "request/follower.h"
#include "symbolize/symbolizer.h"
#include "trigger/feedback.h"

/* What the user asked for. */
struct event {
	const struct event_type *type;
	/* As the user gave it. */
	char *name;
	/* For an event that takes -F: samples a second on each CPU. */
	u32 frequency;
	bool timeline;
	/* A probe takes about one hit in this many. */
	u32 interval;
	/* The user gave the interval. */
	bool has_interval;
	/* The argument that is shown as the leaf, from 1; or 0. */
	u32 argument;
	enum argument_style argument_style;
	/* --live */
	gboolean keeps_live;
	struct following requests;

	/* The rest is for the type's parse to set. */
	/* For probes: the one file that is searched, or NULL for all. It is for g_free. */
	char *file;
	/* For a counter or a tracepoint: as in struct perf_event_attr. */
	struct perf_counter {
		u32 type;
		u64 config;
	} counter;
	/* NULL, or what takes the place of the type's. */
	const char *when_empty;
	/* The type's own, in one block for g_free. */
	void *details;
};

/* What a long recording may free, once it has gone unused for a few profiles. */
enum forgetting {
	/*
	 * Every event must allow this much: each stack that it may yet count is counted in every
	 * profile, or held in the store. A file goes only at the end of a profile, and after the
	 * last stack that has it.
	 */
	FORGETS_STACKS,
	/* It keeps no stack at all, so files can go at any time. */
	FORGETS_STACKS_AND_FILES,
	/* Not for an event, but for a recording that has stopped, or has just forgotten. */
	FORGETS_NOTHING,
};

struct event_type {
	/* One that ends in a colon is a prefix, and parse reads the rest. A family has "a, b, c".
	 */
	const char *name;
	/* For a prefix: how the whole is written. */
	const char *usage;
	/* What a count's values mean. The first is the default of views. */
	struct value_type values[MAX_VALUES + 1];
	/* What it likely means that nothing was recorded. */
	const char *when_empty;
	enum forgetting forgets;

	/* It takes -F. A sample then stands for a time, unless it counts events. */
	bool has_frequency, counts_events;
	/* The default of -i; 0 if it does not take that. */
	u32 interval;
	/* It takes --arg; it takes --live. */
	bool has_arguments, has_live;
	/* The type that stands for it under --timeline; NULL if it cannot keep one. */
	const struct event_type *with_timeline;

	/* What fires it, and the BPF program that runs then. The scheduler has programs of its own.
	 */
	const struct trigger_type *trigger;
	const char *program;
	/* For probe_trigger: where the probes go. */
	const struct probe_plan *plan;
	/* For scheduler_trigger: a bit for each enum thread_state whose time is counted. */
	u32 states;

	/* Each of these may be NULL. */
	/* Reads the name and the options. It may replace the event's type with a variant. */
	bool (*parse)(struct event *event, GError **error);
	/* Before the load: sizes the maps of its own BPF file, and sets that file's constants. */
	void (*configure)(const struct event *event, struct kernel *kernel);
	/* Just before the first stack is taken. */
	void (*start)(struct kernel *kernel);
	/* Before each profile: adds what it has kept in those maps. Only the last gets feedback. */
	void (*collect)(struct kernel *kernel, struct sample_store *store,
			struct feedback *feedback);
	name_leaf_function *name_leaf;
};
