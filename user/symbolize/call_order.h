/* Merges the native run of a raw stack and the runs of its runtimes, in the order of their calls.
 */
#pragma once

#include "symbolize/frame_names.h"
#include "symbolize/interleave.h"

struct ordered_stack {
	/* struct link, root first, without the kernel's frames. The caller frees it. */
	GArray *links;
	enum walk_end end;
	/* NULL unless a runtime has a name for the thread. */
	const struct raw_symbol *thread_name;
};

/* The frames of a runtime that failed its check are left out. */
struct ordered_stack order_frames(struct catalog *catalog, struct sample_store *store,
				  struct frame_names *names, const struct raw_stack *stack);
