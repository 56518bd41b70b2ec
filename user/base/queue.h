/* Hands items from any thread to one. An item belongs to the thread that has popped it. */
#pragma once

#include <glib.h>

struct queue;

#define FOREVER G_MAXINT64

/* The function frees the items that are left at the end. */
struct queue *queue_new(GDestroyNotify free_item);
void queue_free(struct queue *queue);

/* Neither waits. The bytes are the memory that the item holds, for queue_bytes. */
void queue_push(struct queue *queue, void *item, size_t bytes);
void queue_push_first(struct queue *queue, void *item, size_t bytes);

/* NULL if there is none by that time on the monotonic clock. With 0 it does not wait. */
void *queue_pop(struct queue *queue, gint64 deadline);

size_t queue_bytes(struct queue *queue);
guint queue_length(struct queue *queue);

/* Readable while there is an item. */
int queue_fd(const struct queue *queue);
