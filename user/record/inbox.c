#include "record/inbox.h"

#include <string.h>

#include "kernel/counts.h"

struct batch *batch_new(void)
{
	return g_memdup2(&(struct batch){ .records = g_byte_array_new() }, sizeof(struct batch));
}

void batch_free(struct batch *batch)
{
	g_clear_pointer(&batch->counts, g_array_unref);
	g_byte_array_unref(batch->records);
	g_free(batch);
}

/* Each record follows a word that says how far it is to the next such word. */
void batch_add(struct batch *batch, const void *record, size_t size)
{
	size_t at = batch->records->len;
	u64 stride = sizeof(stride) + (size + sizeof(stride) - 1) / sizeof(stride) * sizeof(stride);

	g_byte_array_set_size(batch->records, at + stride);
	memcpy(batch->records->data + at, &stride, sizeof(stride));
	memcpy(batch->records->data + at + sizeof(stride), record, size);
}

const void *batch_next(const struct batch *batch, size_t *offset)
{
	if (*offset == batch->records->len)
		return NULL;

	const u64 *stride = (const u64 *)(batch->records->data + *offset);

	*offset += *stride;
	return stride + 1;
}

struct queue *inbox_new(void)
{
	return queue_new((GDestroyNotify)batch_free);
}

void inbox_add(struct queue *inbox, struct batch *batch)
{
	queue_push(inbox, batch,
		   batch->records->len +
			   (batch->counts ? batch->counts->len * sizeof(struct kernel_count) : 0));
}

static void add_record(void *inbox, const void *record, size_t size)
{
	struct batch *batch = batch_new();

	batch_add(batch, record, size);
	inbox_add(inbox, batch);
}

struct record_sink inbox_sink(struct queue *inbox)
{
	return (struct record_sink){ add_record, inbox };
}
