/*
 * Finishes the samples that met a file with no unwind table yet. Whatever needs the process to be
 * alive is done at once; compiling tables and walking happen on a thread of the finisher's own.
 */
#pragma once

#include "stack/catalog.h"
#include "stack/harvest.h"

struct finisher;

/* Finished samples go to the harvest. */
struct finisher *finisher_new(struct catalog *catalog, struct harvest *harvest);
/* Copies the sample, which is size bytes long. */
void finisher_add(struct finisher *finisher, const struct raw_stack *unfinished, size_t size);
/* Waits for all that was added. */
void finisher_free(struct finisher *finisher);
