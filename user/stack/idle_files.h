/* Which files a long recording lets go of. */
#pragma once

#include "stack/catalog.h"
#include "stack/sample_store.h"

/* Some of these struct code_file. Their last uses go by the same clock as now. */
GPtrArray *choose_idle_files(const GPtrArray *files, gint64 now);

/*
 * For an event that may count a stack long after it took it: takes out of the idle files those that
 * a stack in the store has, and the runtimes, without which it may see nothing to take.
 */
void spare_needed_files(GPtrArray *idle, struct catalog *catalog, const struct sample_store *store);
