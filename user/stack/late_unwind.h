/*
 * Finishes the samples that met a file with no unwind table yet. Whatever needs the process to be
 * alive is done at once; compiling tables and walking happen on a thread of the late's own.
 */
#pragma once

#include "stack/catalog.h"
#include "stack/sample_store.h"

struct late_unwind;

/* Finished samples go to the store. */
struct late_unwind *late_unwind_new(struct catalog *catalog, struct sample_store *store);
/* Copies the sample, which is size bytes long. */
void late_unwind_add(struct late_unwind *late, const struct raw_stack *unfinished, size_t size);
/* Waits for all that was added. */
void late_unwind_free(struct late_unwind *late);
