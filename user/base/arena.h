/* Memory for millions of small things that are freed together. */
#pragma once

#include <glib.h>

/* Starts zeroed. */
struct arena {
	GSList *blocks;
	char *next;
	size_t left, block_size;
};

/* Aligned to 8 bytes, and not zeroed. */
void *arena_take(struct arena *arena, size_t size);
void arena_clear(struct arena *arena);
