#include "elf/calls/sites.h"

#include "call_roles.h"
#include "elf/exits.h"
#include "elf/functions.h"
#include "elf/go_functions.h"
#include "elf/listing.h"
#include "elf/unwind_rule.h"

enum {
	MAX_PARTS = 256
};

struct search {
	struct elf_file *file;
	const GArray *symbols;
	u64 entry;
	GArray *points;
	GArray *functions;
	/* NULL if the file has no unwind information. */
	Dwarf_CFI *frames;
	/* Addresses that control can reach, as u64. */
	GArray *reached;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf_CFI, dwarf_cfi_end)

static struct probe_site *add_role(struct search *search, u64 address, u32 role)
{
	GArray *points = search->points;
	guint i = 0;

	while (i < points->len && g_array_index(points, struct probe_point, i).address != address)
		i++;
	if (i == points->len)
		add_point(points, address, (struct probe_site){ 0 });

	struct probe_site *site = &g_array_index(points, struct probe_point, i).site;

	site->role |= role;
	return site;
}

/* A jump from there is no tail call. It spares the busy switch of an interpreter a probe. */
static bool has_frame_at(const struct search *search, u64 address)
{
	g_autofree Dwarf_Frame *frame = NULL;

	if (!search->frames || dwarf_cfi_addrframe(search->frames, address, &frame))
		return false;

	union unwind_rule rule = unwind_rule_for(frame), bare = unwind_rule_for_depth(0);

	return rule.kind == bare.kind && rule.offset != bare.offset;
}

static void add_computed_jump(struct search *search, struct address_range part,
			      const struct listed_instruction *jump)
{
	if (jump->is_switch || has_frame_at(search, jump->range.start))
		return;

	struct probe_site *site = add_role(search, jump->range.start, CALL_JUMPS_AWAY);

	site->arguments[JUMP_TARGET] = jump->destination;
	site->arguments[JUMP_OFFSET_IN_PART] =
		constant_argument((s64)(jump->range.start - part.start));
	site->arguments[JUMP_PART_BYTES] = constant_argument((s64)(part.end - part.start));
}

static void add_jump(struct search *search, struct address_range part,
		     const struct listed_instruction *jump)
{
	if (!jump->target) {
		add_computed_jump(search, part, jump);
		return;
	}

	u64 target = range_contains(&part, jump->target) ? jump->target
							 : jump_target(search->file, jump);

	if (target == search->entry)
		add_role(search, jump->range.start, CALL_STARTS_OVER);
	else if (!target)
		/* A probe cannot tell whether a branch will be taken, so it waits in the PLT. */
		add_role(search,
			 jump->operation == OPERATION_BRANCH ? jump->target : jump->range.start,
			 CALL_JUMPS_AWAY);
	else
		g_array_append_val(search->reached, target);
}

/* Only a table of jumps may lead to one, so they are looked for by name too. */
static void reach_cold_parts(struct search *search, const char *name)
{
	g_autofree char *prefix = g_strconcat(name, ".cold", NULL);

	for (guint i = 0; i < search->symbols->len; i++) {
		const struct elf_symbol *symbol =
			&g_array_index(search->symbols, struct elf_symbol, i);

		if (g_str_has_prefix(symbol->name, prefix))
			g_array_append_vals(search->reached, &symbol->address, 1);
	}
}

/* The function or split-off part that holds the address. Empty if the file does not say. */
static struct address_range part_at(const struct search *search, u64 address)
{
	const struct address_range *function = ranges_find(search->functions, address);

	for (guint i = 0; !function && i < search->symbols->len; i++) {
		const struct elf_symbol *symbol =
			&g_array_index(search->symbols, struct elf_symbol, i);

		if (symbol->type == STT_FUNC && address - symbol->address < symbol->size)
			return (struct address_range){ symbol->address,
						       symbol->address + symbol->size };
	}
	return function ? *function : (struct address_range){ 0 };
}

static bool search_part(struct search *search, struct address_range part, GArray *decoded,
			GError **error)
{
	g_autoptr(GArray) listing = code_listing(search->file, part);
	u64 end = part.start;

	for (guint i = 0; i < listing->len; i++) {
		const struct listed_instruction *at = listed_at(listing, i);

		if (at->operation == OPERATION_RETURN)
			add_role(search, at->range.start, CALL_RETURNS);
		else if (at->operation == OPERATION_JUMP || at->operation == OPERATION_BRANCH)
			add_jump(search, part, at);
		g_array_append_vals(decoded, &at->range, 1);
		end = at->range.end;
	}
	ranges_sort(decoded);
	return end == part.end || failed(error, "its code cannot be decoded from 0x%llx on", end);
}

/*
 * Data among the code can put the decoder out of step, and a probe there would do harm. A jump that
 * only skips a prefix, as the C library's do with a lock, is in step.
 */
static bool check_in_step(struct elf_file *file, const GArray *decoded, u64 address, GError **error)
{
	const struct address_range *instruction = ranges_find(decoded, address);

	if (instruction->start == address)
		return true;

	g_autoptr(GArray) rest =
		code_listing(file, (struct address_range){ address, instruction->end });

	return (rest->len == 1 && listed_at(rest, 0)->range.end == instruction->end &&
		listed_at(rest, 0)->operation == OPERATION_OTHER) ||
	       failed(error, "it jumps into the middle of an instruction, at 0x%llx", address);
}

static bool search_parts(struct search *search, GError **error)
{
	g_autoptr(GArray) decoded = g_array_new(FALSE, FALSE, sizeof(struct address_range));

	for (guint i = 0, parts = 0; i < search->reached->len; i++) {
		u64 address = g_array_index(search->reached, u64, i);

		if (!ranges_find(decoded, address)) {
			struct address_range part = part_at(search, address);

			if (!part.end)
				return failed(error, "nothing says where the code at 0x%llx ends",
					      address);
			if (++parts > MAX_PARTS)
				return failed(error,
					      "its tail calls lead to more than %d functions",
					      MAX_PARTS);
			if (!search_part(search, part, decoded, error))
				return false;
		}
		if (!check_in_step(search->file, decoded, address, error))
			return false;
	}
	return true;
}

static bool has_way_out(const GArray *points)
{
	for (guint i = 0; i < points->len; i++)
		if (g_array_index(points, struct probe_point, i).site.role &
		    (CALL_RETURNS | CALL_JUMPS_AWAY))
			return true;
	return false;
}

bool add_call_sites(struct elf_file *file, const GArray *symbols, const struct elf_symbol *function,
		    struct probe_argument argument, GArray *points, GError **error)
{
	g_autoptr(GArray) go_functions = go_functions_read(file);

	if (ranges_find(go_functions, function->address))
		return failed(error, "Go moves a call's stack, and hands it from thread to thread");

	g_autoptr(GArray) functions = functions_read(file);
	g_autoptr(GArray) reached = g_array_new(FALSE, FALSE, sizeof(u64));
	g_autoptr(Dwarf_CFI) frames = dwarf_getcfi_elf(elf_file_handle(file));
	struct search search = { file,   symbols, function->address, points, functions,
				 frames, reached };

	add_role(&search, function->address, CALL_ENTERS)->arguments[0] = argument;
	g_array_append_vals(reached, &function->address, 1);
	reach_cold_parts(&search, function->name);
	return search_parts(&search, error) &&
	       (has_way_out(points) || failed(error, "it never returns"));
}
