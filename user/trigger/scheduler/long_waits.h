/*
 * Takes the stacks that the scheduler's trigger did not: those of threads that were asleep before
 * the recording, and of the waits that it could not afford to walk and that turn out to last. It
 * works on a thread of its own, which sleeps while there is nothing to watch.
 */
#pragma once

#include "thread_times.h"
#include "trigger/scheduler/offcpu_walk.h"

struct long_waits;

struct long_waits *long_waits_new(struct capture *capture);
void long_waits_free(struct long_waits *long_waits);

/* Its first pass, over all that it has been told to watch by then, is made at full speed. */
void long_waits_start(struct long_waits *long_waits);
/* Watches the slice's thread until that time, and then until the wait that it is in is walked. */
void long_waits_watch(struct long_waits *long_waits, const struct raw_slice *slice, u64 until);
/* Ends the long_waits's thread, after a last look at all that it watches. */
void long_waits_finish(struct long_waits *long_waits);

struct walked_wait {
	u64 switches;
	u64 stack;
	struct wait wait;
};

/* What was found for the slice's wait. Earlier waits of its thread are forgotten. */
bool long_waits_find(struct long_waits *long_waits, const struct raw_slice *slice,
		     struct walked_wait *found);
/* For a thread that has ended. */
void long_waits_forget(struct long_waits *long_waits, const struct raw_slice *slice);
/* Keeps the stacks that it has found in the store. */
void long_waits_hold(struct long_waits *long_waits);
