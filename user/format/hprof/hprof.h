/* Reads binary HPROF, the heap dump of a JVM or of Android, in one pass. */
#pragma once

#include "format/input.h"
#include "heap/graph.h"

/* A digit and a NUL follow. */
#define HPROF_START "JAVA PROFILE 1.0."

/* docs/formats.md states these. */
enum {
	HPROF_MAX_SUPERCLASSES = 1 << 8,
	/* Records that add no object and no reference: names, frames, repeats and the like. */
	HPROF_MAX_OTHER_RECORDS = 1 << 24,
	HPROF_THREAD_NAME_BYTES = 96,
};

/* Adds the first heap in the input to the graph. taken_ns is when it was dumped, or 0. */
bool hprof_read_graph(struct input *input, struct heap_graph *graph, int64_t *taken_ns,
		      GError **error);
