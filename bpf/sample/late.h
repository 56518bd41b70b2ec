/* No sample waits for a table: one that met a new file takes along what its walk will need. */
#pragma once

#include "sample/maps.h"

enum {
	/* Of a stack that is too long to copy, this much of the root end is copied too. */
	ROOT_BYTES = 4 * PAGE_BYTES,
};

/* late.c. True if it was sent. It then has an id of its own. */
int send_unfinished(struct walk *w);
/* Adds to the memory that is copied. The first range is the stack that the walk stopped on. */
int late_add_range(struct walk *w, u64 start, u64 end);

/* go_stacks.c. Adds the other stacks of a thread of Go, and what leads to them. */
int late_add_go_stacks(struct walk *w);

/* mappings.c. True, with w->mapping set, if w->late.at is in code. It moves on, to 0 at the end. */
int next_mapping_is_code(struct walk *w);

/* file_path.c. Writes the path of a struct file to the piece. Its bytes, or 0 if it is too long. */
u64 write_file_path(struct walk *w, u64 file);

static __always_inline u64 page_of(u64 address)
{
	return address & ~(u64)(PAGE_BYTES - 1);
}
