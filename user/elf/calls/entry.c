#include "elf/calls/entry.h"

#include "elf/functions.h"
#include "elf/listing.h"

/* As a bit for each. */
static u32 registers_needed(const struct probe_site *site)
{
	u32 needed = 1U << REGISTER_SP;

	for (u32 i = 0; i < PROBE_ARGUMENTS; i++)
		if (site->arguments[i].place == ARGUMENT_IN_REGISTER)
			needed |= 1U << site->arguments[i].base;
	return needed;
}

static bool can_be_passed(const struct listed_instruction *at, u32 needed)
{
	if (at->changed & needed)
		return false;
	if (at->operation == OPERATION_OTHER || at->operation == OPERATION_MOVE)
		return at->destination.place == ARGUMENT_IN_REGISTER;
	return at->operation == OPERATION_TEST || at->operation == OPERATION_PROLOGUE;
}

static bool is_jump(const struct listed_instruction *at)
{
	return at->operation == OPERATION_BRANCH || at->operation == OPERATION_JUMP;
}

static bool jumps_into(const GArray *listing, struct address_range passed)
{
	for (guint i = 0; i < listing->len; i++)
		if (is_jump(listed_at(listing, i)) &&
		    range_contains(&passed, listed_at(listing, i)->target))
			return true;
	return false;
}

/* By a jump of the function's own, or of a part that was split off it. A computed one might. */
static bool may_come_back(const struct elf_file *file, const GArray *listing,
			  struct address_range passed)
{
	g_autoptr(GArray) functions = functions_read(file);

	for (guint i = 0; i < listing->len; i++) {
		const struct listed_instruction *at = listed_at(listing, i);

		if (!is_jump(at) || ranges_find(listing, at->target))
			continue;

		const struct address_range *part = ranges_find(functions, at->target);
		g_autoptr(GArray) outside = part ? code_listing(file, *part) : NULL;

		if (!at->target || (outside && jumps_into(outside, passed)))
			return true;
	}
	return jumps_into(listing, passed);
}

u64 cheapest_entry(const struct elf_file *file, const struct elf_symbol *function,
		   const struct probe_site *site)
{
	struct address_range body = { function->address, function->address + function->size };
	g_autoptr(GArray) listing = code_listing(file, body);
	guint first = 0;

	while (first < listing->len &&
	       can_be_passed(listed_at(listing, first), registers_needed(site)))
		first++;
	if (!first || first == listing->len ||
	    listed_at(listing, listing->len - 1)->range.end != body.end)
		return body.start;

	const struct listed_instruction *at = listed_at(listing, first);
	/* A jump to the entry itself is a new call, wherever the probe is. */
	struct address_range passed = { body.start + 1, at->range.end };

	/* No loop begins before the frame is made. */
	if (at->operation == OPERATION_PROLOGUE)
		return jumps_into(listing, passed) ? body.start : at->range.start;
	/* Not a call: a kernel that emulates one may leave a shadow stack out of step. */
	return is_jump(at) && !may_come_back(file, listing, passed) ? at->range.start : body.start;
}
