/*
 * Finishes the samples that met a file with no unwind table yet. Whatever needs the process to be
 * alive is done at once, by the one thread that adds samples; compiling tables and walking happen
 * on a thread of its own.
 */
#pragma once

#include "base/worker.h"
#include "stack/catalog.h"
#include "stack/late_sample.h"
#include "stack/record_sink.h"

struct late_unwind;

/* Finished samples go to the sink, from either thread. */
struct late_unwind *late_unwind_new(struct catalog *catalog, struct record_sink sink);
/* Samples that are still waiting are dropped. */
void late_unwind_free(struct late_unwind *late);

/* Takes a reference to the sample. */
void late_unwind_add(struct late_unwind *late, struct late_sample *sample);

/* Its own thread, to be waited for or paused. */
struct worker *late_unwind_worker(struct late_unwind *late);
