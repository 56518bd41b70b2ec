/*
 * Finds every place where Ruby makes an object. The allocator is inlined in several functions, but
 * each copy first tests whether it must take the slow path, and that takes the class and the flags.
 * The branch after the test runs once for each object, and the way to the slow path shows where
 * those two are. USDT's object__create and its kin miss a fifth of the objects, and see some twice.
 */
#include "elf/functions.h"
#include "elf/listing.h"
#include "event/alloc.h"
#include "runtime/ruby/probes.h"
#include "walk/ruby/layout.h"

/* What the slow paths say if they are called at the wrong time. */
#define SLOW_PATH_MESSAGE "object allocation during garbage collection phase"

enum {
	/* Instructions from the test to the slow path. */
	MAX_WAY = 40,
	MAX_STEPS = 2000,
};

/* Each register's value, in terms of those at the branch. */
struct values {
	struct probe_argument registers[REGISTER_COUNT];
};

struct search {
	const GArray *listing;
	const GArray *slow_paths;
	/* The calls of a slow path that some test leads to. */
	GHashTable *guarded;
	u32 steps;
	bool found;
	struct probe_site site;
};

static bool enters(const struct listed_instruction *at, const GArray *functions)
{
	const struct address_range *function = ranges_find(functions, at->target);

	return (at->operation == OPERATION_CALL || at->operation == OPERATION_JUMP) && function &&
	       function->start == at->target;
}

static void execute(struct values *values, const struct listed_instruction *at)
{
	struct probe_argument result = at->source;
	const struct probe_argument *base = &values->registers[at->source.base];

	if (result.place == ARGUMENT_IN_REGISTER)
		result = *base;
	else if (result.place == ARGUMENT_IN_MEMORY && base->place == ARGUMENT_IN_REGISTER)
		result.base = base->base;
	else if (result.place != ARGUMENT_CONSTANT)
		result.place = ARGUMENT_ABSENT;
	for (u32 i = 0; i < REGISTER_COUNT; i++)
		if (at->changed >> i & 1)
			values->registers[i] = at->operation == OPERATION_MOVE
						       ? result
						       : (struct probe_argument){ 0 };
}

static struct probe_argument argument_value(const struct values *values, unsigned n)
{
	return values->registers[function_argument(n).base];
}

/* Follows every way from the address to the first call. */
static void explore(struct search *search, u64 address, struct values values, u32 left)
{
	const struct listed_instruction *at;

	for (; left && search->steps++ < MAX_STEPS && (at = ranges_find(search->listing, address));
	     left--) {
		if (enters(at, search->slow_paths)) {
			g_hash_table_add(search->guarded, (gpointer)at);
			if (!search->found)
				search->site = (struct probe_site){
					PROBE_NEW_OBJECT,
					.arguments = { argument_value(&values, 1),
						       argument_value(&values, 2) }
				};
			search->found = true;
		}
		if (at->operation == OPERATION_CALL || at->operation == OPERATION_RETURN)
			return;
		if (at->operation == OPERATION_BRANCH)
			explore(search, at->target, values, left - 1);
		execute(&values, at);
		address = at->operation == OPERATION_JUMP ? at->target : at->range.end;
	}
}

/* It tests objspace's during_gc together with other flags, such as gc_stressful. */
static bool tests_for_slow_path(const struct listed_instruction *at, u32 during_gc_bit)
{
	u64 bits = at->source.value;

	return at->operation == OPERATION_TEST && at->source.place == ARGUMENT_CONSTANT &&
	       bits >> during_gc_bit & 1 && bits != 1ULL << during_gc_bit;
}

/* How many of the points that it adds are on a quick path. */
static guint add_allocator(const GArray *listing, const GArray *slow_paths, u32 during_gc_bit,
			   GArray *points)
{
	g_autoptr(GHashTable) guarded = g_hash_table_new(NULL, NULL);
	struct values values;
	guint quick = 0;
	bool tested = false;

	for (int i = 0; i < REGISTER_COUNT; i++)
		values.registers[i] =
			(struct probe_argument){ .place = ARGUMENT_IN_REGISTER, i, .bytes = 8 };
	for (guint i = 0; i < listing->len; i++) {
		const struct listed_instruction *at = listed_at(listing, i);
		struct search search = { listing, slow_paths, guarded };

		if (tested && at->operation == OPERATION_BRANCH)
			explore(&search, at->range.start, values, MAX_WAY);
		if (search.found)
			add_point(points, at->range.start, search.site);
		quick += search.found;
		tested = tests_for_slow_path(at, during_gc_bit) ||
			 (tested && at->operation != OPERATION_BRANCH);
	}
	/* Up to 3.3, an object without write barriers always takes the slow path. */
	for (guint i = 0; i < listing->len; i++)
		if (enters(listed_at(listing, i), slow_paths) &&
		    !g_hash_table_contains(guarded, listed_at(listing, i)))
			add_point(points, listed_at(listing, i)->range.start,
				  (struct probe_site){ PROBE_NEW_OBJECT,
						       .arguments = { function_argument(1),
								      function_argument(2) } });
	return quick;
}

static bool is_whole_function(const struct elf_file *file, struct address_range range)
{
	g_autoptr(GArray) listing = code_listing(file, range);

	for (guint i = 0; i < listing->len; i++)
		if (listed_at(listing, i)->operation == OPERATION_RETURN)
			return true;
	return false;
}

/* The message is usually in a part that was split off the function, and never returns. */
GArray *ruby_slow_paths(const struct elf_file *file, const GArray *functions)
{
	u64 address = constant_text_address(file, SLOW_PATH_MESSAGE);
	g_autoptr(GArray) message = g_array_new(FALSE, FALSE, sizeof(struct address_range));

	g_array_append_val(message, ((struct address_range){ address, address + !!address }));

	g_autoptr(GArray) speakers = functions_naming(file, functions, message);

	if (speakers->len && is_whole_function(file, *(struct address_range *)speakers->data))
		return g_steal_pointer(&speakers);
	return functions_naming(file, functions, speakers);
}

bool ruby_find_allocations(const struct runtime_image *image, struct elf_file *file, GArray *points,
			   GError **error)
{
	const struct ruby_layout *layout = (const struct ruby_layout *)image->raw.layout;
	g_autoptr(GArray) functions = functions_read(file);
	g_autoptr(GArray) slow_paths = ruby_slow_paths(file, functions);
	g_autoptr(GArray) allocators = functions_naming(file, functions, slow_paths);
	guint quick = 0;

	for (guint i = 0; i < allocators->len; i++) {
		g_autoptr(GArray) listing =
			code_listing(file, g_array_index(allocators, struct address_range, i));

		quick += add_allocator(listing, slow_paths, layout->gc.during_gc_bit, points);
	}
	return quick ||
	       failed(error, "its allocator is not compiled in a way that wholestack knows");
}
