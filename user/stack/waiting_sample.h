/*
 * An unfinished sample, kept until its tables are compiled. A thread's stack changes little at its
 * root end, so its samples share those pages.
 */
#pragma once

#include <glib.h>

#include "raw_stack.h"

struct waiting_sample {
	struct raw_stack *stack;
	GPtrArray *pages; /* from the root end */
};

/*
 * earlier holds the pages of some earlier sample, or is empty, and then holds this one's. Gives the
 * bytes that it takes beyond those.
 */
size_t waiting_sample_pack(struct waiting_sample *waiting, const struct raw_stack *sample,
			   GPtrArray *earlier);
/* The sample as it came. The caller frees it. */
struct raw_stack *waiting_sample_unpack(const struct waiting_sample *waiting);
/* It may be all zeros. */
void waiting_sample_clear(struct waiting_sample *waiting);
GPtrArray *stack_pages_new(void);
