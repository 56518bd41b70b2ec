#include "stack/harvest.h"

#include <string.h>

#include "process/cgroups.h"

enum {
	GENERATIONS_KEPT = 3
};

struct harvest {
	GMutex lock;
	/* Of struct kept, keyed by the id inside each record. */
	GHashTable *symbols;
	GHashTable *stacks;
	GHashTable *counts; /* a set of struct count */
	struct cgroups *cgroups;
	struct jit_names *jit_names;
	gint64 interval_start;
	gint64 last_taken;
	u64 generation;
};

struct kept {
	/* The last one in which it was of use. */
	u64 generation;
	char record[];
};

struct count {
	struct count_key key;
	/* Of its process's perf map. It is part of the key. */
	u64 era;
	struct amount amount;
	struct time_span span;
};

static guint count_hash(gconstpointer data)
{
	const struct count *count = data;

	return hash_mix(count->key.stack ^ count->key.leaf,
			count->era << 32 | count->key.thread.tid);
}

static gboolean count_equal(gconstpointer a, gconstpointer b)
{
	return memcmp(a, b, offsetof(struct count, amount)) == 0;
}

struct harvest *harvest_new(void)
{
	struct harvest *harvest = g_new0(struct harvest, 1);

	g_mutex_init(&harvest->lock);
	harvest->symbols = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	harvest->stacks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	harvest->counts = g_hash_table_new_full(count_hash, count_equal, g_free, NULL);
	harvest->cgroups = cgroups_new();
	harvest->jit_names = jit_names_new();
	harvest->interval_start = g_get_monotonic_time();
	return harvest;
}

void harvest_free(struct harvest *harvest)
{
	g_hash_table_unref(harvest->symbols);
	g_hash_table_unref(harvest->stacks);
	g_hash_table_unref(harvest->counts);
	cgroups_free(harvest->cgroups);
	jit_names_free(harvest->jit_names);
	g_mutex_clear(&harvest->lock);
	g_free(harvest);
}

/* With the lock held. */
static const void *use(const struct harvest *harvest, GHashTable *table, const void *id)
{
	struct kept *kept = g_hash_table_lookup(table, id);

	if (!kept)
		return NULL;
	kept->generation = harvest->generation;
	return kept->record;
}

static void keep_once(struct harvest *harvest, GHashTable *table, const void *record,
		      size_t id_offset, size_t size)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&harvest->lock);

	if (use(harvest, table, (const char *)record + id_offset))
		return;

	struct kept *kept = g_malloc(sizeof(*kept) + size);

	kept->generation = harvest->generation;
	memcpy(kept->record, record, size);
	g_hash_table_insert(table, kept->record + id_offset, kept);
}

void harvest_add_symbol(struct harvest *harvest, const struct raw_symbol *symbol)
{
	keep_once(harvest, harvest->symbols, symbol, offsetof(struct raw_symbol, id),
		  offsetof(struct raw_symbol, text) + symbol->text_bytes);
}

void harvest_add_stack(struct harvest *harvest, const struct raw_stack *stack)
{
	keep_once(harvest, harvest->stacks, stack, offsetof(struct raw_stack, id),
		  sizeof(*stack) + raw_stack_depth(stack) * sizeof(struct raw_frame));
	if (raw_stack_has_anonymous_code(stack))
		jit_names_watch(harvest->jit_names, stack->thread.pid, stack->thread.tid);
}

void harvest_add_count(struct harvest *harvest, const struct count_key *key,
		       const struct amount *amount)
{
	struct count fresh = { *key, jit_names_era(harvest->jit_names, key->thread.pid) };
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&harvest->lock);
	struct count *count = g_hash_table_lookup(harvest->counts, &fresh);

	if (!count) {
		count = g_memdup2(&fresh, sizeof(fresh));
		count->span.since = harvest->interval_start;
		g_hash_table_add(harvest->counts, count);
		cgroups_path(harvest->cgroups, key->thread.cgroup);
	}
	count->span.until = g_get_monotonic_time();
	count->amount.samples += amount->samples;
	for (u32 i = 0; i < MAX_VALUES; i++)
		count->amount.values[i] += amount->values[i];
}

void harvest_begin_interval(struct harvest *harvest, gint64 time)
{
	jit_names_update(harvest->jit_names);

	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&harvest->lock);

	harvest->interval_start = time;
}

struct jit_names *harvest_jit_names(struct harvest *harvest)
{
	return harvest->jit_names;
}

const struct raw_symbol *harvest_find_symbol(struct harvest *harvest, u64 id)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&harvest->lock);

	return use(harvest, harvest->symbols, &id);
}

/* With the lock held. */
static struct harvested resolve(struct harvest *harvest, const struct count_key *key)
{
	return (struct harvested){ key->thread, cgroups_path(harvest->cgroups, key->thread.cgroup),
				   use(harvest, harvest->stacks, &key->stack), key->leaf };
}

struct harvested harvest_resolve(struct harvest *harvest, const struct count_key *key)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&harvest->lock);

	return resolve(harvest, key);
}

GArray *harvest_take_counts(struct harvest *harvest)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&harvest->lock);
	GArray *taken = g_array_new(FALSE, FALSE, sizeof(struct harvested));
	GHashTableIter iterator;
	struct count *count;

	jit_names_forget(harvest->jit_names, harvest->last_taken);
	harvest->last_taken = harvest->interval_start;
	g_hash_table_iter_init(&iterator, harvest->counts);
	while (g_hash_table_iter_next(&iterator, (gpointer *)&count, NULL)) {
		struct harvested item = resolve(harvest, &count->key);

		item.amount = count->amount;
		item.span = count->span;
		if (item.stack) {
			g_array_append_val(taken, item);
			g_hash_table_iter_remove(&iterator);
		}
	}
	return taken;
}

void harvest_hold(struct harvest *harvest, u64 stack_id, u64 symbol_id)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&harvest->lock);
	const struct raw_stack *stack = use(harvest, harvest->stacks, &stack_id);

	use(harvest, harvest->symbols, &symbol_id);
	for (u32 i = 0; stack && i < raw_stack_depth(stack); i++)
		use(harvest, harvest->symbols, &raw_stack_frames(stack)[i].id);
}

static gboolean is_stale(G_GNUC_UNUSED gpointer id, gpointer kept, gpointer harvest)
{
	return ((struct kept *)kept)->generation + GENERATIONS_KEPT <
	       ((struct harvest *)harvest)->generation;
}

void harvest_forget(struct harvest *harvest)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&harvest->lock);

	harvest->generation++;
	g_hash_table_foreach_remove(harvest->symbols, is_stale, harvest);
	g_hash_table_foreach_remove(harvest->stacks, is_stale, harvest);
	cgroups_clear(harvest->cgroups);
}
