#include "record/drain.h"

#include "base/thread.h"
#include "kernel/counts.h"
#include "kernel/ring.h"

#define COUNT_EVERY (250 * G_TIME_SPAN_MILLISECOND)

enum {
	/* While this much waits in the inbox, the rest stays in the kernel, which counts its
	 * losses. */
	MAX_INBOX_BYTES = 64 << 20,
	FULL_INBOX_PAUSE_US = 10000,
};

struct drain {
	/* Of the two marks below. */
	struct queue *requests;
	pthread_t thread;

	/* The rest is the thread's. */
	struct kernel *kernel;
	struct ring *ring;
	struct queue *inbox;
	struct record_sink unfinished;
	struct batch *batch;
};

static char flush_mark, end_mark;

static void copy_record(void *context, const void *record, size_t size)
{
	struct drain *drain = context;
	u32 type = *(const u32 *)record;

	if (type == RECORD_UNFINISHED || type == RECORD_PAGE || type == RECORD_CODE_MAPPING)
		sink_add(&drain->unfinished, record, size);
	else
		batch_add(drain->batch, record, size);
}

/* Counts first: every stack that they name is in the ring by then. */
static void copy(struct drain *drain, bool with_counts, bool ends_flush)
{
	struct batch *batch = drain->batch;

	batch->counted_at = g_get_monotonic_time();
	batch->counts = with_counts ? kernel_take_counts(drain->kernel) : NULL;
	batch->ends_flush = ends_flush;
	ring_read(drain->ring);
	if (batch->counts || batch->records->len) {
		inbox_add(drain->inbox, batch);
		drain->batch = batch_new();
	}
}

static void *run(void *context)
{
	struct drain *drain = context;

	thread_hurry();
	for (gint64 due = g_get_monotonic_time() + COUNT_EVERY;;) {
		bool has_room = queue_bytes(drain->inbox) < MAX_INBOX_BYTES;

		if (has_room)
			ring_wait(drain->ring, queue_fd(drain->requests), due);

		const void *request =
			queue_pop(drain->requests,
				  has_room ? 0 : g_get_monotonic_time() + FULL_INBOX_PAUSE_US);
		bool with_counts = request || g_get_monotonic_time() >= due ||
				   kernel_counts_are_crowded(drain->kernel);

		if (request == &end_mark)
			return NULL;
		if (!request && !has_room)
			continue;
		copy(drain, with_counts, request);
		if (with_counts)
			due = g_get_monotonic_time() + COUNT_EVERY;
	}
}

struct drain *drain_new(struct kernel *kernel, struct queue *inbox, struct record_sink unfinished,
			GError **error)
{
	g_autofree struct drain *drain = g_new(struct drain, 1);
	struct ring *ring = ring_open(kernel, "ring", copy_record, drain, error);

	if (!ring)
		return NULL;
	*drain = (struct drain){ queue_new(NULL), .kernel = kernel, ring,
				 inbox,           unfinished,       batch_new() };
	drain->thread = thread_start("drain", run, drain);
	return g_steal_pointer(&drain);
}

void drain_free(struct drain *drain)
{
	queue_push(drain->requests, &end_mark, 0);
	pthread_join(drain->thread, NULL);
	queue_free(drain->requests);
	ring_free(drain->ring);
	batch_free(drain->batch);
	g_free(drain);
}

void drain_request_flush(struct drain *drain)
{
	queue_push(drain->requests, &flush_mark, 0);
}
