/*
 * One recording: new, start, poll until it is time, stop, take the profile, free. One thread makes
 * all these calls, and is the last stage: it aggregates and names. See drain.h and prepare.h for
 * the stages before it.
 */
#pragma once

#include "trigger/event.h"

struct recording;

struct recording_stats {
	/* Of all the profiles taken so far. */
	struct tally tally;
	u64 lost[LOSS_KINDS];
	/* Samples whose native walk was finished in user space. */
	u64 finished_late;
	struct catalog_counts catalog;
	/* Zeros until it is stopped. */
	struct kernel_cost cost;
	struct request_tally requests;
	/* What it likely means if nothing was recorded. */
	const char *when_empty;
};

/* Loads and attaches everything. The target and the event must outlive the result. */
struct recording *recording_new(const struct target *target, const struct event *event,
				GError **error);
void recording_free(struct recording *self);

/* For the commands that do more than record. The last two serve the recording's thread. */
struct recording_parts {
	struct kernel *kernel;
	struct catalog *catalog;
	struct sample_store *store;
	struct symbolizer *symbolizer;
};

struct recording_parts recording_parts(const struct recording *self);

void recording_start(struct recording *self);
/* Call recording_poll when this is readable, which it is a few times a second. */
int recording_fd(const struct recording *self);

void recording_poll(struct recording *self);

/* Brings all that the kernel has counted so far to the store. */
void recording_flush(struct recording *self);
/* The target is a set of processes, and all of them have exited. */
bool recording_target_exited(const struct recording *self);
/* No more stacks are taken. Probes stay attached until it is freed, which is the slow part. */
void recording_stop(struct recording *self);
/* After the stop: false if the target turned out to have nothing that gives the event. */
bool recording_conclude(struct recording *self, GError **error);
/* The next line that the event has for the user, or NULL. The caller frees it. */
char *recording_take_note(const struct recording *self);

/*
 * For a caller that seldom takes a profile. If many stacks or files of code have come, it names
 * what was gathered, for the next profile, so that those stacks and the files that nobody maps any
 * more can go. True if it did.
 */
bool recording_tidy(struct recording *self, bool lines);
/* What was gathered since the start, or since the last call. With lines, DWARF is read too. */
struct profile *recording_take_profile(struct recording *self, bool lines);
/* The same after the stop. It frees all that more stacks would need, so the profile is sealed. */
struct profile *recording_take_last_profile(struct recording *self, bool lines);
struct recording_stats recording_stats(const struct recording *self);
/* One line for each runtime that was profiled as native code, and each file that has no names. */
char **recording_warnings(const struct recording *self);

typedef struct recording Recording;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)
