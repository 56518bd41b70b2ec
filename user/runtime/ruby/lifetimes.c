/* Finds where Ruby's objects get their addresses, move and die, for -e alloc --live. */
#include "elf/exits.h"
#include "elf/functions.h"
#include "elf/listing.h"
#include "event/alloc.h"
#include "event/gc.h"
#include "runtime/ruby/probes.h"
#include "walk/ruby/layout.h"

enum {
	TYPE_MOVED = 0x1e,      /* RUBY_T_MOVED */
	MOVED_DESTINATION = 16, /* RMoved.destination */
	/* Instructions between the two stores that fill in an RMoved. */
	MAX_DISTANCE = 8,
	/* Qundef */
	UNDEFINED_IN_3_1 = 0x34,
	UNDEFINED_SINCE_3_2 = 0x24,
};

static const struct probe_point *point_at(const GArray *points, guint index)
{
	return &g_array_index(points, struct probe_point, index);
}

/* Each function with one of these points in it returns the object. */
static void add_results(struct elf_file *file, const GArray *functions, const GArray *starts,
			GArray *points)
{
	g_autoptr(GArray) exits = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
	const struct address_range *last = NULL;

	for (guint i = 0; i < starts->len; i++) {
		const struct address_range *function =
			ranges_find(functions, point_at(starts, i)->address);

		if (function && function != last)
			add_exit_points(file, function->start, PROBE_OBJECT_MADE, exits);
		last = function;
	}
	for (guint i = 0; i < exits->len; i++)
		hasten_exit_point(file, functions, &g_array_index(exits, struct probe_point, i));
	g_array_append_vals(points, exits->data, exits->len);
}

static bool stores(const struct listed_instruction *at, s64 offset, u8 bytes)
{
	return at->destination.place == ARGUMENT_IN_MEMORY && at->destination.value == offset &&
	       at->destination.bytes == bytes;
}

static bool stores_destination(const GArray *listing, guint index)
{
	const struct listed_instruction *at = listed_at(listing, index);

	if (at->operation != OPERATION_MOVE || at->source.place != ARGUMENT_IN_REGISTER ||
	    !stores(at, MOVED_DESTINATION, sizeof(u64)) || at->destination.base == REGISTER_SP)
		return false;
	for (guint i = index - MIN(index, MAX_DISTANCE);
	     i < MIN(index + MAX_DISTANCE, listing->len); i++)
		if (stores(listed_at(listing, i), 0, MOVED_DESTINATION) &&
		    listed_at(listing, i)->destination.base == at->destination.base)
			return true;
	return false;
}

/*
 * gc_move leaves an RMoved in the old slot. Compilers store its first two words at once, from a
 * constant that nothing else has a use for. False if this build does it otherwise.
 */
static bool add_moves(const struct elf_file *file, const GArray *functions, u64 undefined,
		      GArray *points)
{
	const u64 words[] = { TYPE_MOVED, undefined };
	u64 address = constant_address(file, words, sizeof(words));
	g_autoptr(GArray) constant = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	guint before = points->len;

	g_array_append_val(constant, ((struct address_range){ address, address + !!address }));

	g_autoptr(GArray) movers = functions_naming(file, functions, constant);

	for (guint i = 0; i < movers->len; i++) {
		g_autoptr(GArray) listing =
			code_listing(file, g_array_index(movers, struct address_range, i));

		for (guint index = 0; index < listing->len; index++) {
			const struct listed_instruction *at = listed_at(listing, index);
			struct probe_argument from = { 0, ARGUMENT_IN_REGISTER,
						       at->destination.base, .bytes = sizeof(u64) };

			if (stores_destination(listing, index))
				add_point(points, at->range.start,
					  (struct probe_site){ PROBE_OBJECT_MOVED,
							       .arguments = { from, at->source } });
		}
	}
	return points->len > before;
}

bool ruby_find_lifetimes(const struct runtime_image *image, struct elf_file *file, GArray *points,
			 GError **error)
{
	const struct ruby_layout *layout = (const struct ruby_layout *)image->raw.layout;
	u64 undefined = layout->traits.class_names & RUBY_NAMES_IN_TABLE ? UNDEFINED_IN_3_1
									 : UNDEFINED_SINCE_3_2;
	g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
	g_autoptr(GArray) pauses = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
	g_autoptr(GArray) functions = functions_read(file);

	if (!ruby_find_allocations(image, file, starts, error) ||
	    !ruby_find_pauses(image, file, pauses, error))
		return false;
	g_array_append_vals(points, starts->data, starts->len);
	add_results(file, functions, starts, points);

	struct probe_site collected = { PROBE_COLLECTED,
					.arguments = { constant_argument(
						add_moves(file, functions, undefined, points)) } };

	for (guint i = 0; i < pauses->len; i++)
		if (point_at(pauses, i)->site.role == PROBE_PAUSE_END)
			add_point(points, point_at(pauses, i)->address, collected);
	return true;
}
