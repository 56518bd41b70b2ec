/* How a runtime's heap is read. It has either read or dump. */
#pragma once

#include "heap/graph.h"
#include "runtime/runtime.h"

/* A runtime in a process. It has passed its check. */
struct heap_target {
	const struct runtime_image *image;
	struct loaded_file loaded;
	/* A host walk of the same process, bound to the runtime. */
	struct walk *walk;
};

struct runtime_heap {
	/*
	 * NULL, or of the live process: 0 while a collector is at work that would spoil a copy, and
	 * otherwise a number that changes with each such collection.
	 */
	u64 (*epoch)(const struct heap_target *target);
	/*
	 * Reads a copy of the process. Unless that was paused, its pages are from different
	 * moments, so anything may be half changed. After a failure, another copy may be tried.
	 */
	bool (*read)(const struct heap_target *target, struct heap_graph *graph, GError **error);

	/* Has the live process write its heap out, which pauses it. kept_path may be NULL. */
	bool (*dump)(const struct heap_target *target, const char *kept_path,
		     struct heap_graph *graph, GError **error);
};
