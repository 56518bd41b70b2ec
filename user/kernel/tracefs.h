/* The kernel's tracing file system, through a mount of our own that is in no namespace. */
#pragma once

#include "base/failure.h"
#include "types.h"

/* A handle on its root, or -1. */
int tracefs_open(GError **error);
/* A file's text, or NULL. */
char *tracefs_read(int tracefs, const char *path);
/* The number that perf_event_open knows an event by, or 0 if there is no such event. */
u32 tracefs_event_id(int tracefs, const char *group, const char *name);

/*
 * A perf event on that event, in one thread or with a tid of -1 in all; or -1 with errno set.
 * Threads and processes that the thread starts get a copy of one that is inherited.
 */
int open_trace_event(u32 id, int tid, bool inherited);
