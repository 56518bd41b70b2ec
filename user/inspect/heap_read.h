/* Reads one runtime's heap out of one process. */
#pragma once

#include "inspect/snapshot.h"
#include "runtime/heap.h"
#include "stack/catalog.h"

struct heap_place {
	u32 pid;
	struct code_file *file;
	/* An address in its code. */
	u64 address;
};

/* Sets is_torn if every copy that was tried had a collection in it. */
struct heap_graph *heap_read(struct catalog *catalog, const struct heap_place *place,
			     const struct snapshot_options *options, bool *is_torn, GError **error);
