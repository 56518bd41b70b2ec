/*
 * Takes the stacks that the scheduler's programs did not: those of threads that were asleep before
 * the recording, and of the waits that they could not afford to walk and that turn out to last. It
 * works on a thread of its own, which sleeps while there is nothing to watch.
 */
#pragma once

#include "thread_times.h"
#include "trigger/scheduler/offcpu_walk.h"

struct long_waits;

/* The sink gets each stack, and then a struct raw_slice whose news is SLICE_WALKED. */
struct long_waits *long_waits_new(const struct kernel *kernel, struct catalog *catalog,
				  struct record_sink sink);
void long_waits_free(struct long_waits *self);

/* Its first pass, over all that it has been told to watch by then, is made at full speed. */
void long_waits_start(struct long_waits *self);

/* Watches the slice's thread until that time, and then until the wait that it is in is walked. */
void long_waits_watch(struct long_waits *self, const struct raw_slice *slice, u64 until);

/* Between these two it has no file of the catalog in its hands. */
void long_waits_pause(struct long_waits *self);
void long_waits_resume(struct long_waits *self);

/* Ends its thread, after a last look at all that it watches. */
void long_waits_finish(struct long_waits *self);
