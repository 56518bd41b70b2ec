/* The kinds of event. Each is a trigger in bpf/, a file in events/ and a row in event_type.c. */
#pragma once

#include "stack/layout_check.h"
#include "symbolize/symbolizer.h"
#include "trigger/request.h"

/* What an event works with while it is recorded. The recording owns it all. */
struct capture {
	const struct target *target;
	const struct event *event;
	struct wholestack_bpf *bpf;
	struct catalog *catalog;
	struct sample_store *store;
	struct layout_checker *checker;
	/* Every struct bpf_link in here is detached when the recording is freed. */
	GPtrArray *links;
	/* NULL unless the event has a perf event on each CPU. */
	struct cpu_events *clocks;
	struct ring_buffer *ring;
	/* By the latest capture_read_ring. */
	size_t bytes_read;
	struct symbolizer *symbolizer;
	/* Lines for the user, as strings for g_free. Any thread may add one. */
	GAsyncQueue *notes;
	/* The type's, unless attach finds that others suit the target better. */
	const struct value_type *values;
	const char *when_empty;
	/* On the monotonic clock, in microseconds; 0 until the recording is stopped. */
	gint64 stop_time;
	bool warned_of_cost;
	/* The event's own, which its release frees. */
	void *state;
};

/* Takes in all that the ring holds now. It ends even if records come faster than it reads them. */
void capture_read_ring(struct capture *capture);

/* What a long recording may free, once it has gone unused for a few profiles. */
enum forgetting {
	FORGETS_NOTHING,
	/* Each stack that the event may yet count is counted in every profile, or kept by hold. */
	FORGETS_STACKS,
	/* Also, it has no file in its hands between profiles. */
	FORGETS_STACKS_AND_FILES,
};

/* Any function but configure may be NULL. */
struct event_type {
	/* A name that ends in a colon is a prefix, and parse reads the rest. */
	const char *name;
	const char *usage;
	/* For a family of events: whether this name is one of theirs. */
	bool (*answers_to)(const char *name);
	/* What a count's values mean. The first is the default of views. */
	struct value_type values[MAX_VALUES];
	/* It takes -F. */
	bool has_frequency;
	/* The default of -i; 0 if it does not take that. */
	u32 interval;
	enum forgetting forgets;
	/* It takes --arg; it takes --live. */
	bool has_arguments;
	bool has_live;
	/* What it likely means that nothing was recorded. */
	const char *when_empty;
	/* The type that stands for it under --timeline; NULL if it cannot keep one. */
	const struct event_type *with_timeline;

	/* It may replace the event's type with a variant. */
	bool (*parse)(struct event *event, const struct target *target, GError **error);
	/* Changes the environment that a command will inherit. Gives a line that says how, or NULL.
	 */
	char *(*prepare_command)(const struct target *target);
	/*
	 * Before the load: switches on its programs, and sets their settings and maps' sizes. A map
	 * whose size stays 0 is not made.
	 */
	void (*configure)(const struct event *event, struct wholestack_bpf *bpf);
	/* For each file of code that a named process has, or is expected to have, at the start. */
	bool (*attach_file)(struct capture *capture, u32 pid, struct code_file *file,
			    GError **error);
	/* Once, after all the files. */
	bool (*attach)(struct capture *capture, GError **error);
	/* Stacks have just begun to be taken. */
	void (*start)(struct capture *capture);
	/* A few times a second. */
	void (*poll)(struct capture *capture);
	/* For each record in the ring that begins with RECORD_EVENT. */
	void (*on_record)(struct capture *capture, const void *record, size_t size);
	/* No more stacks are taken, and the ring and the counts are drained. */
	void (*stop)(struct capture *capture);
	/* Before each profile is taken: adds to the store what the event has kept to itself. */
	void (*settle)(struct capture *capture);
	/* After the store has gone to the profile. */
	void (*annotate)(struct capture *capture, struct profile *profile);
	/* After the stop: false if it turned out that the target cannot give this event. */
	bool (*conclude)(struct capture *capture, GError **error);
	/* Before the store forgets: calls store_hold for each stack that it may yet count. */
	void (*hold)(struct capture *capture);
	/* Called first when the recording is freed, even if attach failed or never ran. */
	void (*release)(struct capture *capture);
	name_leaf_function *name_leaf;
	shape_stack_function *shape_stack;
};

/* The type that an -e argument asks for, or NULL. */
const struct event_type *event_type_find(const char *name);
/* Every type's usage, for messages. */
const char *event_type_list(void);
