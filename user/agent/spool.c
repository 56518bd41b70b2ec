#include "agent/spool.h"

#include <inttypes.h>

#include "base/thread.h"

#define FIRST_BACKOFF (500 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_BACKOFF G_TIME_SPAN_MINUTE
#define LONGEST_RETRY_AFTER G_TIME_SPAN_HOUR

struct spool {
	struct destination *destination;
	uint64_t max_bytes;
	void (*say)(const char *format, ...) G_GNUC_PRINTF(1, 2);
	pthread_t thread;
	bool joined;
	gint cancelled;

	/* Guards all that follows. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	/* Oldest first, without the parcel that is on its way. */
	GQueue parcels;
	uint64_t bytes;
	struct spool_account account;
	/* On the monotonic clock: our own choice, and the destination's. 0 is no deadline yet. */
	gint64 next_attempt, asked_until, deadline;
	gint64 backoff;
	uint64_t warnings;
	/* Since the last success. */
	uint64_t failures;
	bool done;
};

/* An outage that lasts for days writes a few lines. */
static bool is_worth_saying(uint64_t count)
{
	return (count & (count - 1)) == 0;
}

static struct parcel *take(struct spool *spool, GList *link)
{
	struct parcel *parcel = link->data;

	g_queue_delete_link(&spool->parcels, link);
	spool->bytes -= g_bytes_get_size(parcel->bytes);
	return parcel;
}

static gint by_age(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer data)
{
	return ((const struct parcel *)left)->start_ns <= ((const struct parcel *)right)->start_ns
		       ? -1
		       : 1;
}

/* The newest parcel stays, whatever its size. */
static void put(struct spool *spool, struct parcel *parcel)
{
	if (spool->parcels.tail && by_age(spool->parcels.tail->data, parcel, NULL) > 0)
		g_queue_insert_sorted(&spool->parcels, parcel, by_age, NULL);
	else
		g_queue_push_tail(&spool->parcels, parcel);
	spool->bytes += g_bytes_get_size(parcel->bytes);
	while (spool->bytes > spool->max_bytes && spool->parcels.length > 1) {
		parcel_free(take(spool, spool->parcels.head));
		if (is_worth_saying(++spool->account.abandoned))
			spool->say("warning: the spool for %s is full, and the oldest profiles are "
				   "given up: %" PRIu64 " so far",
				   spool->destination->name, spool->account.abandoned);
	}
}

/* The oldest of those that have failed least, so that one bad parcel holds up no other. */
static GList *pick(const struct spool *spool)
{
	GList *best = spool->parcels.head;

	for (GList *link = best; link && ((struct parcel *)best->data)->failures; link = link->next)
		if (((struct parcel *)link->data)->failures <
		    ((struct parcel *)best->data)->failures)
			best = link;
	return best;
}

static void back_off(struct spool *spool, const struct delivery *delivery)
{
	gint64 now = g_get_monotonic_time();

	spool->backoff = CLAMP(2 * spool->backoff, FIRST_BACKOFF, LONGEST_BACKOFF);
	/* A fleet that lost its server at one moment must not come back at one moment. */
	spool->next_attempt =
		now + (gint64)((double)spool->backoff * g_random_double_range(0.5, 1));
	spool->asked_until = now + CLAMP(delivery->retry_after, 0, LONGEST_RETRY_AFTER);
	if (is_worth_saying(++spool->failures))
		spool->say("warning: cannot deliver to %s: %s", spool->destination->name,
			   delivery->problem);
}

static void settle(struct spool *spool, struct parcel *parcel, const struct delivery *delivery)
{
	spool->account.failing = delivery->outcome != DELIVERED;
	if (delivery->outcome == UNAVAILABLE || delivery->outcome == FAULTY) {
		parcel->failures += delivery->outcome == FAULTY;
		back_off(spool, delivery);
		put(spool, parcel);
		return;
	}
	if (delivery->outcome == DELIVERED)
		spool->account.delivered++;
	else if (is_worth_saying(++spool->account.refused))
		spool->say("warning: %s refused a profile, which is given up (%" PRIu64
			   " so far): %s",
			   spool->destination->name, spool->account.refused, delivery->problem);
	if (delivery->warning && is_worth_saying(++spool->warnings))
		spool->say("warning: %s: %s", spool->destination->name, delivery->warning);
	if (spool->failures && delivery->outcome == DELIVERED)
		spool->say("delivering to %s again", spool->destination->name);
	spool->failures = spool->backoff = 0;
	parcel_free(parcel);
}

/* False when the spool is closed, and nothing more can be tried. */
static bool await_parcel(struct spool *spool)
{
	for (;;) {
		gint64 due = MAX(spool->next_attempt, spool->asked_until);
		gint64 now = g_get_monotonic_time();

		if (spool->deadline && (!spool->parcels.length || MAX(now, due) >= spool->deadline))
			return false;
		if (!spool->parcels.length)
			pthread_cond_wait(&spool->changed, &spool->lock);
		else if (now < due)
			condition_wait_until(&spool->changed, &spool->lock, due);
		else
			return true;
	}
}

static gpointer run(gpointer data)
{
	struct spool *spool = data;
	HOLD_LOCK(&spool->lock);

	while (await_parcel(spool)) {
		struct parcel *parcel = take(spool, pick(spool));

		pthread_mutex_unlock(&spool->lock);

		struct delivery delivery =
			spool->destination->deliver(spool->destination, parcel, &spool->cancelled);

		pthread_mutex_lock(&spool->lock);
		settle(spool, parcel, &delivery);
		g_free(delivery.problem);
		g_free(delivery.warning);
	}
	spool->done = true;
	pthread_cond_broadcast(&spool->changed);
	return NULL;
}

struct spool *spool_new(struct destination *destination, uint64_t max_bytes,
			void (*say)(const char *format, ...))
{
	struct spool *spool = g_new0(struct spool, 1);

	spool->destination = destination;
	spool->max_bytes = max_bytes;
	spool->say = say;
	spool->thread = thread_start("spool", run, spool);
	return spool;
}

const char *spool_name(const struct spool *spool)
{
	return spool->destination->name;
}

void spool_add(struct spool *spool, const struct profile *profile)
{
	g_autoptr(GPtrArray) parcels = g_ptr_array_new();

	spool->destination->pack(profile, parcels);

	HOLD_LOCK(&spool->lock);

	for (guint i = 0; i < parcels->len; i++)
		put(spool, parcels->pdata[i]);
	pthread_cond_broadcast(&spool->changed);
}

void spool_close(struct spool *spool, gint64 deadline)
{
	HOLD_LOCK(&spool->lock);

	spool->deadline = deadline;
	spool->next_attempt = spool->backoff = 0;
	pthread_cond_broadcast(&spool->changed);
}

struct spool_account spool_finish(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	while (!spool->done && condition_wait_until(&spool->changed, &spool->lock, spool->deadline))
		;
	pthread_mutex_unlock(&spool->lock);
	g_atomic_int_set(&spool->cancelled, true);
	pthread_join(spool->thread, NULL);
	spool->joined = true;
	spool->account.abandoned += spool->parcels.length;
	spool->account.failing |= spool->parcels.length > 0;
	return spool->account;
}

void spool_free(struct spool *spool)
{
	if (!spool->joined) {
		spool_close(spool, g_get_monotonic_time());
		spool_finish(spool);
	}
	g_queue_clear_full(&spool->parcels, (GDestroyNotify)parcel_free);
	spool->destination->free(spool->destination);
	g_free(spool);
}
