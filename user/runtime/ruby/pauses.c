/*
 * Finds where Ruby enters and leaves its collector, and ends marking. At each it offers an event to
 * any tracer inside, so the code passes that event's number. USDT's gc__* probes, where a build has
 * them, leave out the steps of incremental marking.
 */
#include <time.h>

#include "elf/functions.h"
#include "elf/listing.h"
#include "event/gc.h"
#include "runtime/ruby/probes.h"
#include "walk/ruby/layout.h"

/* RUBY_INTERNAL_EVENT_GC_* */
enum {
	EVENT_END_MARK = 0x800000,
	EVENT_ENTER = 0x2000000,
	EVENT_EXIT = 0x4000000,
};

enum {
	/* Instructions from a test to its branch, and from there to the call of the hook. */
	MAX_DISTANCE = 16,
	/* Instructions from the start of Ruby's clock to the offer, and bytes into what reads it.
	 */
	MAX_CLOCK_DISTANCE = 32,
	CLOCK_READER_BYTES = 64,
};

/* The call that the code from here makes, without a branch, with the event as second argument, or
 * NULL. */
static const struct listed_instruction *find_offer(const GArray *listing, u64 address, u32 event)
{
	const struct listed_instruction *at;
	bool is_passed = false;

	for (u32 i = 0; i < MAX_DISTANCE && (at = ranges_find(listing, address)); i++) {
		if (is_passed &&
		    (at->operation == OPERATION_CALL || at->operation == OPERATION_JUMP))
			return at;
		if (at->operation == OPERATION_BRANCH || at->operation == OPERATION_RETURN)
			break;
		if (at->changed >> function_argument(2).base & 1)
			is_passed = at->operation == OPERATION_MOVE &&
				    at->source.place == ARGUMENT_CONSTANT &&
				    at->source.value == event;
		address = at->operation == OPERATION_JUMP ? at->target : at->range.end;
	}
	return NULL;
}

/* Whether the branch asks if anyone listens for the event. The test may be of one byte. */
static bool is_guard(const GArray *listing, guint index, u32 event)
{
	u32 in_byte = event >> __builtin_ctz(event) / 8 * 8;

	if (listed_at(listing, index)->by_sign)
		return in_byte == 0x80;
	if (listed_at(listing, index)->source.place)
		return listed_at(listing, index)->source.value == event;
	for (guint i = index; i-- && index - i < MAX_DISTANCE;) {
		const struct listed_instruction *at = listed_at(listing, i);

		if (at->operation == OPERATION_TEST)
			return at->source.place == ARGUMENT_CONSTANT &&
			       (at->source.value == event || (u8)at->source.value == in_byte);
		if (at->operation == OPERATION_BRANCH)
			break;
	}
	return false;
}

/*
 * Adds the branches that guard an offer of the event, or with none the offers themselves. hook is
 * what offers call: the first sets it, and any other call is no offer.
 */
static void add_offers(const GArray *listing, u32 event, u32 role, u64 *hook, GArray *points)
{
	guint before = points->len;

	for (guint i = 0; i < listing->len; i++) {
		const struct listed_instruction *at = listed_at(listing, i), *offer = NULL;

		if (at->operation == OPERATION_BRANCH && is_guard(listing, i, event))
			offer = find_offer(listing, at->target, event)
					?: find_offer(listing, at->range.end, event);
		if (offer && offer->target == (*hook = *hook ?: offer->target))
			add_point(points, at->range.start, (struct probe_site){ role });
	}
	for (guint i = 0, guards = points->len - before; !guards && i < listing->len; i++) {
		const struct listed_instruction *at = listed_at(listing, i);
		const struct listed_instruction *offer =
			at->source.value == event ? find_offer(listing, at->range.start, event)
						  : NULL;

		if (offer && offer->target == (*hook = *hook ?: offer->target))
			add_point(points, offer->range.start, (struct probe_site){ role });
	}
}

static bool reads_cpu_clock(const struct elf_file *file, u64 function)
{
	g_autoptr(GArray) listing = code_listing(
		file, (struct address_range){ function, function + CLOCK_READER_BYTES });

	for (guint i = 0; i < listing->len; i++)
		if (listed_at(listing, i)->changed >> function_argument(1).base & 1 &&
		    listed_at(listing, i)->source.place == ARGUMENT_CONSTANT)
			return listed_at(listing, i)->source.value == CLOCK_PROCESS_CPUTIME_ID;
	return false;
}

/*
 * Up to 3.2 Ruby starts its own clock before it offers the event. A walk at the offer would add a
 * quarter to what GC.total_time reports, so the stack is taken before the clock starts.
 */
static void add_clock_starts(const struct elf_file *file, const GArray *listing, GArray *points)
{
	for (guint i = 0, count = points->len; i < count; i++) {
		const struct probe_point *point = &g_array_index(points, struct probe_point, i);
		const struct listed_instruction *at = ranges_find(listing, point->address);

		for (u32 left = MAX_CLOCK_DISTANCE; at && point->site.role == PROBE_PAUSE_BEGIN &&
						    left-- && at-- != listed_at(listing, 0);) {
			if (at->operation == OPERATION_JUMP || at->operation == OPERATION_RETURN)
				break;
			if (at->operation == OPERATION_CALL && reads_cpu_clock(file, at->target)) {
				add_point(points, at->range.start,
					  (struct probe_site){ PROBE_PAUSE_NEAR });
				break;
			}
		}
	}
}

/* False unless the function both enters the collector and leaves it. */
static bool add_pauses(const GArray *listing, u64 *hook, GArray *points)
{
	guint before = points->len;
	u64 own_hook = *hook;

	add_offers(listing, EVENT_EXIT, PROBE_PAUSE_END, &own_hook, points);

	guint with_ends = points->len;

	add_offers(listing, EVENT_ENTER, PROBE_PAUSE_BEGIN, &own_hook, points);
	if (with_ends == before || points->len == with_ends) {
		g_array_set_size(points, before);
		return false;
	}
	*hook = own_hook;
	return true;
}

bool ruby_find_pauses(const struct runtime_image *image, struct elf_file *file, GArray *points,
		      GError **error)
{
	/* gc_start, gc_rest and gc_continue, or what they are inlined in. */
	const guint least = 3;
	const struct ruby_layout *layout = (const struct ruby_layout *)image->raw.layout;
	g_autoptr(GArray) functions = functions_read(file);
	g_autoptr(GArray) entering = functions_passing(file, functions, EVENT_ENTER);
	g_autoptr(GArray) marking = functions_passing(file, functions, EVENT_END_MARK);
	guint found = 0;
	u64 hook = 0;

	for (guint i = 0; i < entering->len; i++) {
		g_autoptr(GArray) listing =
			code_listing(file, g_array_index(entering, struct address_range, i));

		found += add_pauses(listing, &hook, points);
		if (!(layout->traits.class_names & RUBY_SINCE_3_3))
			add_clock_starts(file, listing, points);
	}

	guint pauses = points->len;

	for (guint i = 0; hook && i < marking->len; i++) {
		g_autoptr(GArray) listing =
			code_listing(file, g_array_index(marking, struct address_range, i));

		add_offers(listing, EVENT_END_MARK, PROBE_PAUSE_MARKED, &hook, points);
	}
	return (found >= least && points->len > pauses) ||
	       failed(error, "its collector is not compiled in a way that wholestack knows");
}
