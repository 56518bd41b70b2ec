/*
 * The profile model: named stacks with values, per thread. It knows nothing of how they were taken.
 * A profile owns all its strings, frames and stacks, and keeps each distinct one once.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

enum frame_kind {
	FRAME_LANGUAGE,
	FRAME_NATIVE,
	FRAME_KERNEL,
	/* Not code but a fact about the stack, such as [gc] or [truncated]. Every view shows it. */
	FRAME_MARK,
};

enum frame_flag {
	/* Native code of the runtime whose language frames are in the same stack. */
	FRAME_INTERPRETER = 1 << 0,
	FRAME_JIT = 1 << 1,
	FRAME_INLINED = 1 << 2,
	/* The name alone says too little (<main>, <module>), so views add the file. */
	FRAME_NEEDS_FILE = 1 << 3,
	/* A mark that only keeps samples apart, such as the length of a pause. No view shows it. */
	FRAME_UNSHOWN = 1 << 4,
	/* Only in a view: a mark that says which request the stack served. */
	FRAME_REQUEST = 1 << 5,
};

/* In a profile no string is NULL: what is unknown is "" or 0. */
struct frame {
	enum frame_kind kind;
	unsigned flags;
	const char *name;
	/* The language ("ruby") of a language frame; the file name ("libc.so.6") of a native one.
	 */
	const char *module;
	/* The source file: as views show it, and in full. */
	const char *file;
	const char *path;
	uint32_t line;
	uint32_t first_line;
};

/* Ids are those of the profiler's PID namespace. An empty process name means no process frame. */
struct thread {
	uint32_t pid;
	uint32_t tid;
	const char *process_name;
	const char *name;
	/* See labels.h. */
	const char *labels;
};

struct stack {
	uint32_t depth;
	/* Frame ids, root first. */
	const uint32_t *frames;
};

enum {
	PROFILE_MAX_VALUES = 4
};

/* Values are never negative, and those of one type add up to no more than this. */
#define PROFILE_MAX_TOTAL (INT64_C(1) << 62)

struct sample {
	uint32_t thread;
	uint32_t stack;
	int64_t values[PROFILE_MAX_VALUES];
	uint32_t id;
};

struct value_type {
	const char *name; /* "samples", "hits" */
	const char *unit; /* "count", "microseconds", "bytes" */
};

struct profile {
	/* The event as the user named it: "cpu", "usdt:ruby:raise". */
	const char *event;
	/* The first is the one that views show by default. */
	struct value_type value_types[PROFILE_MAX_VALUES];
	unsigned value_count;
	/* The CPU time that one sample stands for; 0 when samples are not taken by a timer. */
	int64_t period_ns;
	int64_t start_ns; /* since the Unix epoch */
	int64_t duration_ns;

	/* Indexed by id. Read them freely; add to them only through the functions below. */
	GPtrArray *frames;
	GPtrArray *threads;
	GPtrArray *stacks;
	GPtrArray *samples;
	/* The sum of each value over all samples. */
	int64_t totals[PROFILE_MAX_VALUES];
	/* The number of values that profile_add_sample could not add. */
	uint64_t values_left_out;
	/* See timeline.h: struct slice, in no order, and struct gvl_counts. Mostly empty. */
	GArray *slices;
	GArray *gvl_counts;
	/* See periods.h: struct period. NULL unless the profiles that were merged are kept apart.
	 */
	GArray *periods;
	/* See requests.h. NULL unless requests were followed. */
	struct request_log *requests;

	struct profile_index *index;
};

struct profile *profile_new(const char *event, const struct value_type *types, unsigned count);
/* An empty one of the same event and time, beside the other: see storage.h. */
struct profile *profile_new_like(const struct profile *other);
void profile_free(struct profile *profile);

/* A copy that lives as long as the profile, repaired to valid UTF-8. NULL gives "". */
const char *profile_add_string(struct profile *profile, const char *text);

/* Each copies its argument and returns its id, which is the same for equal arguments. */
uint32_t profile_add_frame(struct profile *profile, const struct frame *frame);
uint32_t profile_add_thread(struct profile *profile, const struct thread *thread);
uint32_t profile_add_stack(struct profile *profile, const uint32_t *frames, uint32_t depth);

/*
 * Adds value_count values to the sample of this thread and stack. One that is negative, or would
 * take its total past the limit, is left out and counted: cut to fit, it would leave no room for
 * the sound ones after it. Returns the sample's id.
 */
uint32_t profile_add_sample(struct profile *profile, uint32_t thread, uint32_t stack,
			    const int64_t *values);
/* NULL if the thread never had that stack. */
const struct sample *profile_find_sample(const struct profile *profile, uint32_t thread,
					 uint32_t stack);

/* The index of the value with this name, or -1. */
int profile_find_value(const struct profile *profile, const char *name);
/* The time that one of this value stands for; 0 if it is no measure of time. */
int64_t profile_value_ns(const struct profile *profile, unsigned value_index);
/* For messages: "objects (count), bytes (bytes)". The caller frees the result. */
char *profile_list_values(const struct profile *profile);

static inline const struct frame *profile_frame(const struct profile *profile, uint32_t id)
{
	return profile->frames->pdata[id];
}

static inline const struct thread *profile_thread(const struct profile *profile, uint32_t id)
{
	return profile->threads->pdata[id];
}

static inline const struct stack *profile_stack(const struct profile *profile, uint32_t id)
{
	return profile->stacks->pdata[id];
}

static inline const struct sample *profile_sample(const struct profile *profile, uint32_t id)
{
	return profile->samples->pdata[id];
}

/* Times come from files, and may be absurd. Neither is negative. */
static inline int64_t add_times(int64_t a, int64_t b)
{
	return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* The fullest name known for the frame's source file. */
static inline const char *frame_source(const struct frame *frame)
{
	return *frame->path ? frame->path : frame->file;
}

/* A process that runs another program gets another name. Equal names have the same address. */
static inline gpointer process_key(const struct thread *thread)
{
	return GSIZE_TO_POINTER((gsize)thread->process_name ^ (gsize)thread->pid << 42);
}

/* The number of frames, from the root, that two stacks have in common. */
static inline uint32_t stack_shared_depth(const struct stack *a, const struct stack *b)
{
	uint32_t shared = 0, most = MIN(a->depth, b->depth);

	while (shared < most && a->frames[shared] == b->frames[shared])
		shared++;
	return shared;
}

typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)
