#include "base/queue.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"

struct queue {
	GDestroyNotify free_item;
	int fd;

	pthread_mutex_t lock;
	GQueue entries;
	size_t bytes;
};

struct entry {
	GList link; /* first, so that it leads to the entry. Its data is the item. */
	size_t bytes;
};

struct queue *queue_new(GDestroyNotify free_item)
{
	struct queue queue = { free_item, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };

	if (queue.fd < 0)
		g_error("cannot make a queue: %s", g_strerror(errno));
	return g_memdup2(&queue, sizeof(queue));
}

void queue_free(struct queue *queue)
{
	for (void *item; (item = queue_pop(queue, 0));)
		queue->free_item(item);
	close(queue->fd);
	g_free(queue);
}

static void push(struct queue *queue, void *item, size_t bytes, void (*link)(GQueue *, GList *))
{
	struct entry *entry = g_memdup2(&(struct entry){ { item }, bytes }, sizeof(*entry));
	HOLD_LOCK(&queue->lock);

	if (!queue->entries.length)
		eventfd_write(queue->fd, 1);
	link(&queue->entries, &entry->link);
	queue->bytes += bytes;
}

void queue_push(struct queue *queue, void *item, size_t bytes)
{
	push(queue, item, bytes, g_queue_push_tail_link);
}

void queue_push_first(struct queue *queue, void *item, size_t bytes)
{
	push(queue, item, bytes, g_queue_push_head_link);
}

static void *pop_now(struct queue *queue)
{
	HOLD_LOCK(&queue->lock);
	g_autofree struct entry *entry = (struct entry *)g_queue_pop_head_link(&queue->entries);

	if (!entry)
		return NULL;
	if (!queue->entries.length)
		eventfd_read(queue->fd, &(eventfd_t){ 0 });
	queue->bytes -= entry->bytes;
	return entry->link.data;
}

void *queue_pop(struct queue *queue, gint64 deadline)
{
	void *item;

	for (gint64 left;
	     !(item = pop_now(queue)) && (left = deadline - g_get_monotonic_time()) > 0;) {
		struct timespec time = { left / G_USEC_PER_SEC, left % G_USEC_PER_SEC * 1000 };

		ppoll(&(struct pollfd){ queue->fd, POLLIN }, 1, deadline == FOREVER ? NULL : &time,
		      NULL);
	}
	return item;
}

size_t queue_bytes(struct queue *queue)
{
	HOLD_LOCK(&queue->lock);

	return queue->bytes;
}

guint queue_length(struct queue *queue)
{
	HOLD_LOCK(&queue->lock);

	return queue->entries.length;
}

int queue_fd(const struct queue *queue)
{
	return queue->fd;
}
