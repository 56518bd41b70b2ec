#include "kernel/ring.h"

#include <errno.h>
#include <poll.h>

#include "kernel/object.h"

struct ring {
	void (*take)(void *context, const void *record, size_t size);
	void *context;
	/* Of the largest buffer, and of the one that is being read. */
	size_t room, bytes_read;
	/* Of struct ring_buffer. They are apart, so that a busy one cannot keep another unread. */
	GPtrArray *buffers;
};

static int on_record(void *context, void *record, size_t size)
{
	struct ring *ring = context;

	ring->take(ring->context, record, size);
	ring->bytes_read += size;
	return ring->bytes_read < ring->room ? 0 : -EAGAIN;
}

static bool add_buffer(struct ring *ring, int fd, GError **error)
{
	struct ring_buffer *buffer = ring_buffer__new(fd, on_record, ring, NULL);

	if (!buffer)
		return failed(error, "cannot map the ring buffer: %s", g_strerror(errno));
	g_ptr_array_add(ring->buffers, buffer);
	return true;
}

struct ring *ring_open(const struct kernel *kernel, const char *name,
		       void (*take)(void *context, const void *record, size_t size), void *context,
		       GError **error)
{
	const struct bpf_map *map = kernel_map(kernel, name);
	guint others = map == kernel->bpf->maps.ring ? kernel->cpu_rings->len : 0;
	struct ring *ring = g_new(struct ring, 1);

	*ring = (struct ring){ take, context, bpf_map__max_entries(map), 0,
			       g_ptr_array_new_with_free_func((GDestroyNotify)ring_buffer__free) };

	bool is_open = add_buffer(ring, bpf_map__fd(map), error);

	for (guint i = 0; is_open && i < others; i++)
		is_open = add_buffer(ring, g_array_index(kernel->cpu_rings, int, i), error);
	if (!is_open)
		g_clear_pointer(&ring, ring_free);
	return ring;
}

void ring_free(struct ring *ring)
{
	g_ptr_array_unref(ring->buffers);
	g_free(ring);
}

void ring_wait(const struct ring *ring, int other_fd, gint64 deadline)
{
	guint count = ring->buffers->len;
	g_autofree struct pollfd *fds = g_new(struct pollfd, count + 1);

	for (guint i = 0; i < count; i++)
		fds[i] = (struct pollfd){ ring_buffer__epoll_fd(ring->buffers->pdata[i]), POLLIN };
	fds[count] = (struct pollfd){ other_fd, POLLIN };
	poll(fds, count + 1, (int)MAX((deadline - g_get_monotonic_time()) / 1000 + 1, 0));
}

void ring_read(struct ring *ring)
{
	for (guint i = 0; i < ring->buffers->len; i++) {
		ring->bytes_read = 0;
		ring_buffer__consume(ring->buffers->pdata[i]);
	}
}
