#include "symbolize/raw_timeline.h"

#include "profile/timeline.h"

/* A thread and stack that slices share. */
struct place {
	struct count_key key; /* first, so that it is found by that */
	guint index;
	struct time_range range;
};

struct raw_timeline {
	/* From the monotonic clock to the time since the epoch. */
	s64 offset_ns;
	/* struct slice, whose stack is an index into places. */
	GArray *slices;
	GPtrArray *places;
	GHashTable *by_key;
	bool full;
};

static guint key_hash(gconstpointer data)
{
	const struct count_key *key = data;

	return hash_mix(key->stack ^ key->leaf ^ key->context, key->thread.tid);
}

static gboolean key_equal(gconstpointer a, gconstpointer b)
{
	return memcmp(a, b, sizeof(struct count_key)) == 0;
}

struct raw_timeline *raw_timeline_new(void)
{
	struct raw_timeline timeline = {
		(g_get_real_time() - g_get_monotonic_time()) * 1000,
		g_array_new(FALSE, FALSE, sizeof(struct slice)),
		g_ptr_array_new_with_free_func(g_free),
		g_hash_table_new(key_hash, key_equal),
	};

	return g_memdup2(&timeline, sizeof(timeline));
}

void raw_timeline_free(struct raw_timeline *timeline)
{
	g_array_unref(timeline->slices);
	g_hash_table_unref(timeline->by_key);
	g_ptr_array_unref(timeline->places);
	g_free(timeline);
}

static guint index_of(struct raw_timeline *timeline, const struct count_key *key, u64 start,
		      u64 end)
{
	struct place *place = g_hash_table_lookup(timeline->by_key, key);

	if (!place) {
		place = g_new(struct place, 1);
		*place = (struct place){ *key, timeline->places->len, { (gint64)start / 1000 } };
		g_ptr_array_add(timeline->places, place);
		g_hash_table_add(timeline->by_key, place);
	}
	place->range.until = (gint64)end / 1000;
	return place->index;
}

static void add_slice(struct raw_timeline *timeline, const struct count_key *key, u64 start,
		      u64 end)
{
	struct slice slice = { (s64)start + timeline->offset_ns, (s64)(end - start),
			       .stack = index_of(timeline, key, start, end) };

	g_array_append_val(timeline->slices, slice);
}

bool raw_timeline_add(struct raw_timeline *timeline, const struct count_key *key, u64 start,
		      u64 end)
{
	struct count_key timeless = *key;

	if (timeline->full || end <= start)
		return true;
	/* The slice has the time, and so many can share a place. */
	timeless.context &= CONTEXT_AT_REST;
	add_slice(timeline, &timeless, start, end);
	timeline->full = timeline->slices->len == MAX_RECORDED_SLICES;
	return !timeline->full;
}

void raw_timeline_settle(struct raw_timeline *timeline, settle_function *settle, void *data)
{
	struct raw_timeline *settled = raw_timeline_new(), unsettled = *timeline;

	settled->offset_ns = timeline->offset_ns;
	for (guint i = 0; i < timeline->slices->len; i++) {
		const struct slice *slice = &g_array_index(timeline->slices, struct slice, i);
		const struct place *place = timeline->places->pdata[slice->stack];
		u64 start = slice->start_ns - timeline->offset_ns, end = start + slice->duration_ns;

		for (u64 until; start < end; start = until) {
			struct count_key key = place->key;

			key.context |= start;
			settle(data, &key.thread, &key.context, &until);
			add_slice(settled, &key, start, MIN(until, end));
		}
	}
	settled->full = timeline->full;
	*timeline = *settled;
	*settled = unsettled;
	raw_timeline_free(settled);
}

void raw_timeline_take(struct raw_timeline *timeline, struct sample_store *store,
		       struct symbolizer *symbolizer, struct profile *profile)
{
	g_autofree struct sample *named = g_new(struct sample, timeline->places->len);

	for (guint i = 0; i < timeline->places->len; i++) {
		static const struct raw_stack lost = { .native_end = END_UNKNOWN_FILE };
		const struct place *place = timeline->places->pdata[i];
		struct raw_sample count = store_resolve(store, &place->key);

		count.range = place->range;
		count.stack = count.stack ?: &lost;
		named[i] = symbolizer_place(symbolizer, profile, &count);
	}
	for (guint i = 0; i < timeline->slices->len; i++) {
		struct slice slice = g_array_index(timeline->slices, struct slice, i);

		slice.thread = named[slice.stack].thread;
		slice.stack = named[slice.stack].stack;
		profile_add_slice(profile, &slice);
	}
	g_array_set_size(timeline->slices, 0);
}
