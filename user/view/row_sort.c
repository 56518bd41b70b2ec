/*
 * A multikey quicksort. Stacks share long beginnings and lie all over memory, so comparing whole
 * rows spends its time on cache misses: 2 s for a million. Here each pass compares a cached key
 * that packs the next few labels.
 */
#include "view/row_sort.h"

struct entry {
	uint64_t key;
	struct view_row *row;
};

/* Entries whose labels are equal before this depth. */
struct range {
	struct entry *entries;
	size_t count;
	uint32_t depth;
	bool has_keys;
};

/* A label counts from 1, so the key is 0 once the stack has ended. */
static void fill_keys(const struct range *range, unsigned bits)
{
	for (size_t i = 0; i < range->count; i++) {
		const struct stack *stack = &range->entries[i].row->stack;
		uint64_t key = 0;

		prefetch_row(range->entries[MIN(i + PREFETCH_DISTANCE, range->count - 1)].row);
		for (uint32_t at = range->depth; at < range->depth + 64 / bits; at++)
			key = key << bits | (at < stack->depth ? stack->frames[at] + 1 : 0);
		range->entries[i].key = key;
	}
}

static void swap(struct entry *a, struct entry *b)
{
	struct entry held = *a;

	*a = *b;
	*b = held;
}

/* Moves the entries with a key below the bound to the front, and returns their number. */
static size_t partition(struct entry *entries, size_t count, uint64_t bound, bool inclusive)
{
	size_t below = 0;

	for (size_t i = 0; i < count; i++) {
		bool is_below = (entries[i].key < bound) | (inclusive & (entries[i].key == bound));

		swap(&entries[i], &entries[below]);
		below += is_below;
	}
	return below;
}

static int by_thread(const void *left, const void *right)
{
	uint32_t a = ((const struct entry *)left)->row->thread;
	uint32_t b = ((const struct entry *)right)->row->thread;

	return ORDER(a, b);
}

static void push(GArray *pending, struct range range)
{
	if (range.count > 1)
		g_array_append_val(pending, range);
}

void sort_rows(struct view_row **rows, size_t count, uint32_t label_count)
{
	g_autofree struct entry *all = g_new(struct entry, count);
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct range));
	g_autoptr(GRand) random = g_rand_new();
	unsigned bits = g_bit_storage(label_count);

	for (size_t i = 0; i < count; i++)
		all[i].row = rows[i];
	push(pending, (struct range){ all, count });
	while (pending->len) {
		struct range range = g_array_index(pending, struct range, pending->len - 1);

		g_array_set_size(pending, pending->len - 1);
		if (!range.has_keys)
			fill_keys(&range, bits);

		uint64_t pivot = range.entries[g_rand_int(random) % range.count].key;
		size_t less = partition(range.entries, range.count, pivot, false);
		struct entry *middle = range.entries + less;
		size_t equal = partition(middle, range.count - less, pivot, true);

		push(pending, (struct range){ middle + equal, range.count - less - equal,
					      range.depth, true });
		push(pending, (struct range){ range.entries, less, range.depth, true });
		if (pivot)
			push(pending, (struct range){ middle, equal, range.depth + 64 / bits });
		else
			qsort(middle, equal, sizeof(*middle), by_thread);
	}
	for (size_t i = 0; i < count; i++)
		rows[i] = all[i].row;
}
