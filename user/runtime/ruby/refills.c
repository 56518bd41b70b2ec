/*
 * Finds where Ruby refills an empty free list with the free slots of a page, once in some hundreds
 * of objects. Whichever function that is inlined in, it takes the page off the heap's list, and
 * then clears the page's count of free slots and its list of them.
 */
#include "elf/functions.h"
#include "elf/listing.h"
#include "runtime/ruby/probes.h"
#include "walk/ruby/events.h"

enum {
	/* In struct heap_page. Its freelist is among the words after free_next. */
	PAGE_FREE_SLOTS = 4,
	PAGE_FREE_NEXT = 24,

	/* Instructions from the store of the count to that of the list, and to the load. */
	MAX_STORE_DISTANCE = 4,
	MAX_LOAD_DISTANCE = 16,
	/* Calls from a slow path to newobj_alloc, and from there to newobj_cache_miss. */
	MAX_DEPTH = 2,
};

struct search {
	const struct elf_file *file;
	const GArray *functions;
	GHashTable *seen;
	GArray *points;
};

static bool is_field(const struct probe_argument *operand, u8 page, u8 bytes)
{
	return operand->place == ARGUMENT_IN_MEMORY && operand->base == page &&
	       page != REGISTER_SP && operand->bytes == bytes;
}

static bool loads_next_page(const GArray *listing, guint index, u8 page)
{
	for (guint i = index - MIN(index, MAX_LOAD_DISTANCE); i < index; i++)
		if (is_field(&listed_at(listing, i)->source, page, sizeof(u64)) &&
		    listed_at(listing, i)->source.value == PAGE_FREE_NEXT)
			return true;
	return false;
}

static const struct listed_instruction *find_list_store(const GArray *listing, guint index, u8 page)
{
	for (guint i = index - MIN(index, MAX_STORE_DISTANCE);
	     i < MIN(index + MAX_STORE_DISTANCE, listing->len); i++) {
		const struct listed_instruction *at = listed_at(listing, i);

		if (at->operation == OPERATION_MOVE && at->source.place == ARGUMENT_CONSTANT &&
		    !at->source.value && is_field(&at->destination, page, sizeof(u64)) &&
		    at->destination.value > PAGE_FREE_NEXT)
			return at;
	}
	return NULL;
}

static bool goes_straight_on(const struct listed_instruction *at)
{
	return at->operation == OPERATION_OTHER || at->operation == OPERATION_MOVE ||
	       at->operation == OPERATION_TEST;
}

static bool leads_to(const struct listed_instruction *at, u64 address)
{
	if (at->operation == OPERATION_BRANCH && at->range.end == address)
		return true;
	return (at->operation == OPERATION_BRANCH || at->operation == OPERATION_JUMP) &&
	       at->target == address;
}

static bool tests_page(const struct listed_instruction *branch, u8 page)
{
	const struct listed_instruction *at = branch->source.place ? branch : branch - 1;

	return (at == branch || at->operation == OPERATION_TEST) &&
	       at->source.place == ARGUMENT_IN_REGISTER &&
	       at->destination.place == ARGUMENT_IN_REGISTER && at->source.base == page &&
	       at->destination.base == page;
}

/*
 * The kernel emulates a branch, but has to step through a store, at several times the cost. So this
 * adds the branches into the straight code that ends at the index, if each of them either enters it
 * or has found no page. It adds nothing, and is false, if there is any other way in.
 */
static bool add_ways_in(const GArray *listing, guint index, struct probe_site site, GArray *points)
{
	u8 page = site.arguments[0].base;
	guint before = points->len, first = index;

	for (; first > 1 && goes_straight_on(listed_at(listing, first - 1)); first--)
		if (listed_at(listing, first - 1)->changed >> page & 1)
			return false;

	bool is_safe = listed_at(listing, first - 1)->operation == OPERATION_BRANCH;
	struct address_range inside = { listed_at(listing, first)->range.end,
					listed_at(listing, index)->range.end };

	for (guint i = 1; is_safe && i < listing->len; i++) {
		const struct listed_instruction *at = listed_at(listing, i);

		is_safe = !range_contains(&inside, at->target);
		if (!leads_to(at, listed_at(listing, first)->range.start))
			continue;
		is_safe = at->operation == OPERATION_JUMP || tests_page(at, page);
		add_point(points, at->range.start, site);
	}
	if (!is_safe)
		g_array_set_size(points, before);
	return is_safe;
}

/* The probes come before both stores, while the page still has what they clear. */
static bool add_refill(const GArray *listing, guint index, GArray *points)
{
	const struct listed_instruction *count = listed_at(listing, index), *list;
	struct probe_argument slot_bytes = count->destination;
	u8 page = count->destination.base;

	if (count->operation != OPERATION_MOVE || count->destination.value != PAGE_FREE_SLOTS ||
	    !is_field(&count->destination, page, sizeof(u16)) ||
	    !loads_next_page(listing, index, page) ||
	    !(list = find_list_store(listing, index, page)))
		return false;
	slot_bytes.value = PAGE_SLOT_SIZE;

	struct probe_site site = { PROBE_REFILL, .arguments = { list->destination,
								count->destination, slot_bytes } };

	if (!add_ways_in(listing, index, site, points))
		add_point(points, MIN(count->range.start, list->range.start), site);
	return true;
}

/* Searches the function, and if it has no refill, those that it calls. */
static void search_from(struct search *search, u64 address, u32 depth)
{
	const struct address_range *function = ranges_find(search->functions, address);

	if (!function || !g_hash_table_add(search->seen, (gpointer)function))
		return;

	g_autoptr(GArray) listing = code_listing(search->file, *function);
	bool found = false;

	for (guint i = 0; i < listing->len; i++)
		found |= add_refill(listing, i, search->points);
	for (guint i = 0; !found && depth && i < listing->len; i++)
		if (listed_at(listing, i)->operation == OPERATION_CALL)
			search_from(search, listed_at(listing, i)->target, depth - 1);
}

static bool add_collections(const struct runtime_image *image, struct elf_file *file,
			    GArray *points)
{
	g_autoptr(GArray) pauses = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
	bool found = ruby_find_pauses(image, file, pauses, NULL);

	for (guint i = 0; found && i < pauses->len; i++) {
		const struct probe_point *point = &g_array_index(pauses, struct probe_point, i);

		if (point->site.role == PROBE_PAUSE_BEGIN)
			add_point(points, point->address, (struct probe_site){ PROBE_COLLECTING });
	}
	return found;
}

/* A build whose refills are not found keeps its probe on every object. */
bool ruby_find_refills(const struct runtime_image *image, struct elf_file *file, GArray *points,
		       GError **error)
{
	if (!ruby_find_allocations(image, file, points, error))
		return false;

	g_autoptr(GArray) functions = functions_read(file);
	g_autoptr(GArray) slow_paths = ruby_slow_paths(file, functions);
	g_autoptr(GArray) sparse = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct search search = { file, functions, seen, sparse };

	for (guint i = 0; i < slow_paths->len; i++)
		search_from(&search, g_array_index(slow_paths, struct address_range, i).start,
			    MAX_DEPTH);
	/* An allocator may have a copy of its own. */
	for (guint i = 0; i < points->len; i++)
		search_from(&search, g_array_index(points, struct probe_point, i).address, 1);
	if (!sparse->len || !add_collections(image, file, sparse))
		return true;
	for (guint i = 0; i < points->len; i++)
		g_array_index(points, struct probe_point, i).site.is_provisional = true;
	g_array_append_vals(points, sparse->data, sparse->len);
	return true;
}
