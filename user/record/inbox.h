/* How records and counts reach the thread that aggregates them: as batches, in a struct queue. */
#pragma once

#include "base/queue.h"
#include "stack/record_sink.h"

struct batch {
	/* NULL, or the struct kernel_count from before counted_at. They may name any of the
	 * records. */
	GArray *counts;
	gint64 counted_at;
	/* It is the last that a request for a flush waits for. */
	bool ends_flush;
	GByteArray *records;
};

struct batch *batch_new(void);
void batch_free(struct batch *batch);
void batch_add(struct batch *batch, const void *record, size_t size);

/* The record at the offset, which starts at 0 and moves past it; NULL after the last. */
const void *batch_next(const struct batch *batch, size_t *offset);

struct queue *inbox_new(void);
/* Takes the batch. Any thread may call it, and use the sink. */
void inbox_add(struct queue *inbox, struct batch *batch);
struct record_sink inbox_sink(struct queue *inbox);

typedef struct batch Batch;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)
