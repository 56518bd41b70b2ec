/*
 * Takes the stacks that the scheduler's trigger did not: those of threads that were asleep before
 * the recording, and of the waits that it could not afford to walk and that turn out to last. It
 * works on a thread of its own, which sleeps while there is nothing to watch.
 */
#pragma once

#include "capture/sleepers.h"
#include "thread_clock.h"

struct sweeper;

struct sweeper *sweeper_new(struct capture *capture);
void sweeper_free(struct sweeper *sweeper);

/* Its first pass, over all that it has been told to watch by then, is made at full speed. */
void sweeper_start(struct sweeper *sweeper);
/* Watches the span's thread until that time, and then until the wait that it is in is walked. */
void sweeper_watch(struct sweeper *sweeper, const struct span *span, u64 until);
/* Ends the sweeper's thread, after a last look at all that it watches. */
void sweeper_finish(struct sweeper *sweeper);

struct swept {
	u64 switches;
	u64 stack;
	struct wait wait;
};

/* What was found for the span's wait. Earlier waits of its thread are forgotten. */
bool sweeper_find(struct sweeper *sweeper, const struct span *span, struct swept *found);
/* For a thread that has ended. */
void sweeper_forget(struct sweeper *sweeper, const struct span *span);
/* Keeps the stacks that it has found in the harvest. */
void sweeper_hold(struct sweeper *sweeper);
