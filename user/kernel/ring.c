#include "kernel/ring.h"

#include <errno.h>
#include <poll.h>

#include "kernel/object.h"

struct ring {
	void (*take)(void *context, const void *record, size_t size);
	void *context;
	size_t room, bytes_read;
	struct ring_buffer *buffer;
};

static int on_record(void *context, void *record, size_t size)
{
	struct ring *ring = context;

	ring->take(ring->context, record, size);
	ring->bytes_read += size;
	return ring->bytes_read < ring->room ? 0 : -EAGAIN;
}

struct ring *ring_open(const struct kernel *kernel, const char *map,
		       void (*take)(void *context, const void *record, size_t size), void *context,
		       GError **error)
{
	g_autofree struct ring *ring = g_new(struct ring, 1);

	*ring = (struct ring){ take, context, bpf_map__max_entries(kernel_map(kernel, map)) };
	ring->buffer =
		ring_buffer__new(bpf_map__fd(kernel_map(kernel, map)), on_record, ring, NULL);
	if (ring->buffer)
		return g_steal_pointer(&ring);
	(void)failed(error, "cannot map the ring buffer: %s", g_strerror(errno));
	return NULL;
}

void ring_free(struct ring *ring)
{
	ring_buffer__free(ring->buffer);
	g_free(ring);
}

void ring_wait(const struct ring *ring, int other_fd, gint64 deadline)
{
	struct pollfd fds[] = { { ring_buffer__epoll_fd(ring->buffer), POLLIN },
				{ other_fd, POLLIN } };

	poll(fds, G_N_ELEMENTS(fds), (int)MAX((deadline - g_get_monotonic_time()) / 1000 + 1, 0));
}

void ring_read(struct ring *ring)
{
	ring->bytes_read = 0;
	ring_buffer__consume(ring->buffer);
}
