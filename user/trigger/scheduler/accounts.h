/*
 * Charges each thread's time to stacks. The kernel has timed every slice. One with a stack is
 * charged to it; the others go to the thread's next stack of the same state and about the same
 * length. It serves the thread of its store.
 */
#pragma once

#include "symbolize/raw_timeline.h"
#include "thread_times.h"
#include "trigger/feedback.h"

struct accounts;

struct accounts_options {
	struct sample_store *store;
	struct feedback *feedback;
	/* A bit for each state whose time is counted. With none, ticks of the clock are. */
	u32 states;
	/* NULL, or where every slice that is seen goes too. */
	struct raw_timeline *timeline;
	/* Counts get the time of their slice for a context. */
	bool has_contexts;
};

struct accounts *accounts_new(const struct accounts_options *options);
void accounts_free(struct accounts *accounts);

void accounts_add_slice(struct accounts *accounts, const struct raw_slice *slice);

/* Keeps a slice whose news is SLICE_WALKED, for the slices of that wait. */
void accounts_add_walk(struct accounts *accounts, const struct raw_slice *walked);
/* Charges what the kernel has gathered up to that time. Its earlier slices have all been added. */
void accounts_settle(struct accounts *accounts, const struct thread_times *times, u64 now);
/* The same, for the last time. */
void accounts_close(struct accounts *accounts, const struct thread_times *times, u64 now);

/* Keeps the stacks that it may yet charge in the store. */
void accounts_hold(struct accounts *accounts);
/* Moves the GVL's events, of all that was settled since the last call, to the profile. */
void accounts_take_gvl_events(struct accounts *accounts, struct profile *profile);
