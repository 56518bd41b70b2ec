#include "stack/sample_store.h"

#include <string.h>

#include "base/item_set.h"
#include "process/cgroups.h"

enum {
	GENERATIONS_KEPT = 3,
	/* Enough to dwarf the cost of having the kernel send its names again. */
	CROWD_OF_STACKS = 4096,
};

/* Records of one type. */
struct shelf {
	/* Of struct kept. */
	struct item_set kept;
	u64 generation;
	/* How many came in this generation. */
	guint added;
};

struct sample_store {
	struct shelf symbols, stacks;
	/* A stack has had generated code, which a perf map may name only at the very end. */
	bool has_anonymous_code;
	/* Sets of struct count. Those with a context are in the second until that is settled. */
	GHashTable *counts, *unsettled;
	struct cgroups *cgroups;
	struct jit_names *jit_names;
	gint64 interval_start;
	gint64 last_taken;
};

struct kept {
	u64 id;
	/* The last one in which it was of use. */
	u64 generation;
	char record[];
};

struct count {
	struct count_key key;
	/* Of its process's perf map. It is part of the key. */
	u64 era;
	struct amount amount;
	struct time_range range;
};

static guint count_hash(gconstpointer data)
{
	const struct count *count = data;

	return hash_mix(count->key.stack ^ count->key.leaf ^ count->key.context,
			count->era << 32 | count->key.thread.tid);
}

static gboolean count_equal(gconstpointer a, gconstpointer b)
{
	return memcmp(a, b, offsetof(struct count, amount)) == 0;
}

struct sample_store *sample_store_new(void)
{
	struct sample_store *store = g_new0(struct sample_store, 1);

	store->symbols.kept = item_set_new(g_free);
	store->stacks.kept = item_set_new(g_free);
	store->counts = g_hash_table_new_full(count_hash, count_equal, g_free, NULL);
	store->unsettled = g_hash_table_new_similar(store->counts);
	store->cgroups = cgroups_new();
	store->jit_names = jit_names_new();
	store->interval_start = g_get_monotonic_time();
	return store;
}

void sample_store_free(struct sample_store *store)
{
	item_set_clear(&store->symbols.kept);
	item_set_clear(&store->stacks.kept);
	g_hash_table_unref(store->counts);
	g_hash_table_unref(store->unsettled);
	cgroups_free(store->cgroups);
	jit_names_free(store->jit_names);
	g_free(store);
}

static const void *use(const struct shelf *shelf, u64 id)
{
	struct kept *kept = item_set_get(&shelf->kept, id);

	if (!kept)
		return NULL;
	kept->generation = shelf->generation;
	return kept->record;
}

static void keep_once(struct shelf *shelf, u64 id, const void *record, size_t size)
{
	if (use(shelf, id))
		return;

	struct kept *kept = g_malloc(sizeof(*kept) + size);

	*kept = (struct kept){ id, shelf->generation };
	memcpy(kept->record, record, size);
	item_set_add(&shelf->kept, id, kept);
	shelf->added++;
}

void store_add_symbol(struct sample_store *store, const struct raw_symbol *symbol)
{
	keep_once(&store->symbols, symbol->id, symbol, raw_symbol_bytes(symbol));
}

void store_add_stack(struct sample_store *store, const struct raw_stack *stack)
{
	keep_once(&store->stacks, stack->id, stack, raw_stack_bytes(stack));
	if (raw_stack_has_anonymous_code(stack)) {
		store->has_anonymous_code = true;
		jit_names_watch(store->jit_names, stack->thread.pid, stack->thread.tid);
	}
}

static void add_record(void *store, const void *record, G_GNUC_UNUSED size_t size)
{
	if (*(const u32 *)record == RECORD_SYMBOL)
		store_add_symbol(store, record);
	else
		store_add_stack(store, record);
}

struct record_sink store_sink(struct sample_store *store)
{
	return (struct record_sink){ add_record, store };
}

/* True if it is the first with its key. */
static bool add_count(GHashTable *counts, const struct count *more)
{
	struct count *count = g_hash_table_lookup(counts, more);

	if (!count)
		return g_hash_table_add(counts, g_memdup2(more, sizeof(*more)));
	count->range.since = MIN(count->range.since, more->range.since);
	count->range.until = MAX(count->range.until, more->range.until);
	count->amount.samples += more->amount.samples;
	for (u32 i = 0; i < MAX_VALUES; i++)
		count->amount.values[i] += more->amount.values[i];
	return false;
}

void store_add_count(struct sample_store *store, const struct count_key *key,
		     const struct amount *amount)
{
	struct count count = { *key,
			       jit_names_era(store->jit_names, key->thread.pid),
			       *amount,
			       { store->interval_start, g_get_monotonic_time() } };

	if (add_count(key->context ? store->unsettled : store->counts, &count))
		cgroups_path(store->cgroups, key->thread.cgroup);
}

void store_settle(struct sample_store *store, settle_function *settle, void *data)
{
	GHashTableIter iterator;
	const struct count *unsettled;

	g_hash_table_iter_init(&iterator, store->unsettled);
	while (g_hash_table_iter_next(&iterator, (gpointer *)&unsettled, NULL)) {
		struct count count = *unsettled;

		if (!settle(data, &count.key.thread, &count.key.context, &(u64){ 0 })) {
			store_hold(store, count.key.stack, count.key.leaf);
			continue;
		}
		add_count(store->counts, &count);
		g_hash_table_iter_remove(&iterator);
	}
}

void store_begin_interval(struct sample_store *store, gint64 time)
{
	jit_names_update(store->jit_names);

	store->interval_start = time;
}

struct jit_names *store_jit_names(struct sample_store *store)
{
	return store->jit_names;
}

const struct raw_symbol *store_find_symbol(struct sample_store *store, u64 id)
{
	return use(&store->symbols, id);
}

struct raw_sample store_resolve(struct sample_store *store, const struct count_key *key)
{
	return (struct raw_sample){ key->thread, cgroups_path(store->cgroups, key->thread.cgroup),
				    use(&store->stacks, key->stack), key->leaf, key->context };
}

GArray *store_take_counts(struct sample_store *store)
{
	GArray *taken = g_array_new(FALSE, FALSE, sizeof(struct raw_sample));
	GHashTableIter iterator;
	struct count *count;

	jit_names_forget(store->jit_names, store->last_taken);
	store->last_taken = store->interval_start;
	g_hash_table_iter_init(&iterator, store->counts);
	while (g_hash_table_iter_next(&iterator, (gpointer *)&count, NULL)) {
		struct raw_sample item = store_resolve(store, &count->key);

		item.amount = count->amount;
		item.range = count->range;
		if (item.stack) {
			g_array_append_val(taken, item);
			g_hash_table_iter_remove(&iterator);
		}
	}
	return taken;
}

void store_hold(struct sample_store *store, u64 stack_id, u64 symbol_id)
{
	const struct raw_stack *stack = use(&store->stacks, stack_id);

	use(&store->symbols, symbol_id);
	for (u32 i = 0; stack && i < raw_stack_depth(stack); i++)
		use(&store->symbols, raw_stack_frames(stack)[i].id);
}

static void add_files_of(gpointer kept, gpointer files)
{
	const struct raw_stack *stack = (const struct raw_stack *)((struct kept *)kept)->record;
	const struct raw_frame *frames = raw_stack_frames(stack);

	for (u32 i = 0; i < raw_stack_depth(stack); i++)
		if (frames[i].kind == RAW_NATIVE && (!i || frames[i].id != frames[i - 1].id))
			g_hash_table_add(files, GSIZE_TO_POINTER(frames[i].id));
}

GHashTable *store_files(const struct sample_store *store)
{
	GHashTable *files = g_hash_table_new(NULL, NULL);

	g_ptr_array_foreach(store->stacks.kept.items, add_files_of, files);
	return files;
}

static void end_generation(struct shelf *shelf)
{
	struct item_set old = shelf->kept;

	*shelf = (struct shelf){ item_set_new(g_free), shelf->generation + 1 };
	for (guint i = 0; i < old.items->len; i++) {
		const struct kept *kept = old.items->pdata[i];

		if (kept->generation + GENERATIONS_KEPT >= shelf->generation)
			item_set_add(&shelf->kept, kept->id, g_steal_pointer(&old.items->pdata[i]));
	}
	item_set_clear(&old);
}

bool store_is_crowded(const struct sample_store *store)
{
	return store->stacks.added >= CROWD_OF_STACKS && !store->has_anonymous_code;
}

void store_forget_stacks(struct sample_store *store)
{
	end_generation(&store->stacks);
	store->has_anonymous_code = false;
}

void store_forget(struct sample_store *store)
{
	store_forget_stacks(store);
	end_generation(&store->symbols);
	cgroups_clear(store->cgroups);
}

void store_forget_all(struct sample_store *store)
{
	for (int i = 0; i <= GENERATIONS_KEPT; i++)
		store_forget(store);
}
