#include "agent/spool.h"

#include <inttypes.h>

#include "agent/spool_files.h"
#include "base/thread.h"

#define FIRST_BACKOFF (500 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_BACKOFF G_TIME_SPAN_MINUTE
#define LONGEST_RETRY_AFTER G_TIME_SPAN_HOUR

struct spool {
	struct destination *destination;
	uint64_t max_bytes;
	/* NULL, or where each parcel has a copy until it is done with. */
	char *folder;
	/* Parcels that got no copy. It is the adding thread's. */
	uint64_t unsaved;
	void (*say)(const char *format, ...) G_GNUC_PRINTF(1, 2);
	pthread_t thread;
	bool joined;
	gint cancelled;

	/* Guards all that follows. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	/* Oldest first, without the parcel that is on its way. */
	GQueue parcels;
	struct spool_account account;
	/* On the monotonic clock: our own choice, and the destination's. 0 is no deadline yet. */
	gint64 next_attempt, asked_until, deadline;
	gint64 backoff;
	uint64_t warnings;
	/* Attempts that found the destination away, since the last that did not. */
	uint64_t outages;
	/* Those that may have been down to the parcel, and whether the last was one. */
	uint64_t faults;
	bool has_faulted;
	bool done;
};

/* True if the count reaches another power of two, so that days of trouble write a few lines. */
static bool add_and_is_news(uint64_t *count, uint64_t more)
{
	uint64_t before = *count;

	*count += more;
	return (before ^ *count) > before;
}

static void discard(const struct spool *spool, struct parcel *parcel)
{
	if (parcel->is_saved)
		spool_file_remove(spool->folder, parcel);
	parcel_free(parcel);
}

static struct parcel *take(struct spool *spool, GList *link)
{
	struct parcel *parcel = link->data;

	g_queue_delete_link(&spool->parcels, link);
	spool->account.bytes -= g_bytes_get_size(parcel->bytes);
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
	spool->account.bytes += g_bytes_get_size(parcel->bytes);
	while (spool->account.bytes > spool->max_bytes && spool->parcels.length > 1) {
		struct parcel *oldest = take(spool, spool->parcels.head);

		if (add_and_is_news(&spool->account.abandoned, oldest->profiles))
			spool->say("warning: the spool for %s is full, and the oldest profiles are "
				   "given up: %" PRIu64 " so far",
				   spool->destination->name, spool->account.abandoned);
		discard(spool, oldest);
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
	spool->account.failures++;
	if (add_and_is_news(spool->has_faulted ? &spool->faults : &spool->outages, 1))
		spool->say("warning: cannot deliver to %s: %s", spool->destination->name,
			   delivery->problem);
}

static void settle(struct spool *spool, struct parcel *parcel, const struct delivery *delivery)
{
	spool->account.failing = delivery->outcome != DELIVERED;
	spool->has_faulted = delivery->outcome == FAULTY;
	if (delivery->outcome == UNAVAILABLE || spool->has_faulted) {
		parcel->failures += spool->has_faulted;
		back_off(spool, delivery);
		put(spool, parcel);
		return;
	}
	spool->account.sent_bytes += g_bytes_get_size(parcel->bytes);
	if (delivery->outcome == DELIVERED)
		spool->account.delivered += parcel->profiles;
	else if (add_and_is_news(&spool->account.refused, parcel->profiles))
		spool->say("warning: %s refused a profile, which is given up (%" PRIu64
			   " so far): %s",
			   spool->destination->name, spool->account.refused, delivery->problem);
	if (delivery->warning && add_and_is_news(&spool->warnings, 1))
		spool->say("warning: %s: %s", spool->destination->name, delivery->warning);
	if (spool->outages && delivery->outcome == DELIVERED)
		spool->say("delivering to %s again", spool->destination->name);
	spool->outages = spool->backoff = 0;
	spool->asked_until = g_get_monotonic_time() + parcel->rest;
	discard(spool, parcel);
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

static void take_up_saved(struct spool *spool)
{
	unsigned damaged = 0, profiles = 0;
	g_autoptr(GPtrArray) parcels = spool_files_read(spool->folder, &damaged);

	for (guint i = 0; i < parcels->len; i++) {
		profiles += ((struct parcel *)parcels->pdata[i])->profiles;
		put(spool, parcels->pdata[i]);
	}
	if (profiles)
		spool->say("%s: %u profiles are left from an earlier run", spool->destination->name,
			   profiles);
	if (damaged)
		spool->say(
			"warning: %u files in %s were damaged, as by a power cut, and are given up",
			damaged, spool->folder);
}

struct spool *spool_new(struct destination *destination, uint64_t max_bytes, const char *folder,
			void (*say)(const char *format, ...))
{
	struct spool *spool = g_new0(struct spool, 1);

	spool->destination = destination;
	spool->max_bytes = max_bytes;
	spool->say = say;
	spool->folder = folder ? g_build_filename(folder, destination->kind, NULL) : NULL;
	if (folder)
		take_up_saved(spool);
	spool->thread = thread_start("spool", run, spool);
	return spool;
}

const struct destination *spool_destination(const struct spool *spool)
{
	return spool->destination;
}

struct spool_account spool_account(struct spool *spool)
{
	HOLD_LOCK(&spool->lock);

	return spool->account;
}

static void save(struct spool *spool, struct parcel *parcel)
{
	g_autoptr(GError) error = NULL;

	parcel->is_saved = spool_file_write(spool->folder, parcel, &error);
	if (error && add_and_is_news(&spool->unsaved, 1))
		spool->say("warning: a restart would lose what waits for %s: %s",
			   spool->destination->name, error->message);
}

void spool_add(struct spool *spool, const struct profile *profile)
{
	g_autoptr(GPtrArray) parcels = g_ptr_array_new();

	spool->destination->pack(spool->destination, profile, parcels);
	for (guint i = 0; spool->folder && i < parcels->len; i++)
		save(spool, parcels->pdata[i]);

	HOLD_LOCK(&spool->lock);

	for (guint i = 0; i < parcels->len; i++)
		put(spool, parcels->pdata[i]);
	/* The pause was for another parcel's sake. */
	if (spool->has_faulted && parcels->len)
		spool->next_attempt = 0;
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
	HOLD_LOCK(&spool->lock);

	for (GList *link = spool->parcels.head; link; link = link->next) {
		const struct parcel *parcel = link->data;

		*(parcel->is_saved ? &spool->account.kept : &spool->account.abandoned) +=
			parcel->profiles;
	}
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
	g_free(spool->folder);
	g_free(spool);
}
