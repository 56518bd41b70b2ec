#include "elf/exits.h"

#include "elf/functions.h"
#include "elf/listing.h"

enum {
	MAX_PARTS = 2048,
	/* Decoded at a time, where the file does not say how long a function is. */
	RUN_BYTES = 256,
};

struct search {
	struct elf_file *file;
	u32 role;
	GArray *points;
	GArray *functions;
	/* The addresses that control can reach, and the sorted ranges that have been searched. */
	GArray *reached;
	GArray *searched;
};

static void add_exit(struct search *search, u64 address, struct probe_argument result)
{
	for (guint i = 0; i < search->points->len; i++)
		if (g_array_index(search->points, struct probe_point, i).address == address)
			return;
	add_point(search->points, address,
		  (struct probe_site){ search->role, .arguments = { result } });
}

static bool prepares_plt_jump(const struct listed_instruction *at)
{
	return at->changed ? !(at->changed & ~PLT_REGISTERS) : at->operation == OPERATION_PROLOGUE;
}

/* The entry of the GOT that a jump goes through, directly or by way of the PLT. */
static const struct elf_relocation *entry_of(struct elf_file *file,
					     const struct listed_instruction *jump)
{
	if (jump->through_pointer)
		return elf_file_relocation(file, jump->target);

	g_autoptr(GArray) stub = code_listing(
		file, (struct address_range){ jump->target, jump->target + RUN_BYTES });
	guint first = 0;

	while (first < stub->len && prepares_plt_jump(listed_at(stub, first)))
		first++;
	if (first >= stub->len || listed_at(stub, first)->operation != OPERATION_JUMP ||
	    !listed_at(stub, first)->through_pointer)
		return NULL;
	return elf_file_relocation(file, listed_at(stub, first)->target);
}

/* It is the function, or one of those that its resolver chooses from. */
static bool implements(const struct elf_file *file, const struct elf_symbol *symbol, u64 function)
{
	if (symbol->address == function || symbol->type != STT_GNU_IFUNC || !function)
		return symbol->address == function;

	g_autoptr(GArray) target = g_array_new(FALSE, FALSE, sizeof(struct address_range));

	g_array_append_val(target, ((struct address_range){ function, function + 1 }));
	return function_names_any(
		file, (struct address_range){ symbol->address, symbol->address + symbol->size },
		target);
}

/* Their code is chosen at load time, and is far too busy to probe. calloc ends with one. */
static bool returns_first_argument(struct elf_file *file, u64 target,
				   const struct elf_relocation *entry)
{
	static const char *const names[] = { "memset", "memcpy", "memmove" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const struct elf_symbol *own = elf_file_symbol(file, names[i]);

		if ((entry && g_str_equal(entry->symbol, names[i])) ||
		    (own && implements(file, own, entry ? entry->resolver : target)))
			return true;
	}
	return false;
}

u64 jump_target(struct elf_file *file, const struct listed_instruction *jump)
{
	const struct elf_relocation *entry = entry_of(file, jump);

	return entry ? entry->target : jump->through_pointer ? 0 : jump->target;
}

static void follow(struct search *search, const struct listed_instruction *jump)
{
	const struct elf_relocation *entry = entry_of(search->file, jump);
	u64 target = jump_target(search->file, jump);

	if (jump->operation == OPERATION_JUMP &&
	    returns_first_argument(search->file, target, entry))
		add_exit(search, jump->range.start, function_argument(1));
	else if (target)
		g_array_append_val(search->reached, target);
}

/* The whole function, which covers its tables of jumps; or else one straight run of code. */
static void search_part(struct search *search, u64 address)
{
	const struct address_range *function = ranges_find(search->functions, address);
	struct address_range part =
		function ? *function : (struct address_range){ address, address + RUN_BYTES };
	g_autoptr(GArray) listing = code_listing(search->file, part);
	bool goes_on = false;

	for (guint i = 0; i < listing->len && (function || goes_on || !i); i++) {
		const struct listed_instruction *at = listed_at(listing, i);

		if (at->operation == OPERATION_RETURN)
			add_exit(search, at->range.start, function_result());
		else if ((at->operation == OPERATION_JUMP || at->operation == OPERATION_BRANCH) &&
			 at->target && !(function && range_contains(function, at->target)))
			follow(search, at);
		goes_on = at->operation != OPERATION_RETURN && at->operation != OPERATION_JUMP;
		part.end = at->range.end;
	}
	if (goes_on && !function)
		g_array_append_val(search->reached, part.end);
	g_array_append_val(search->searched, part);
	ranges_sort(search->searched);
}

void add_exit_points(struct elf_file *file, u64 function, u32 role, GArray *points)
{
	g_autoptr(GArray) functions = functions_read(file);
	g_autoptr(GArray) reached = g_array_new(FALSE, FALSE, sizeof(u64));
	g_autoptr(GArray) searched = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	struct search search = { file, role, points, functions, reached, searched };

	g_array_append_val(reached, function);
	for (guint i = 0; i < reached->len && searched->len < MAX_PARTS; i++)
		if (!ranges_find(searched, g_array_index(reached, u64, i)))
			search_part(&search, g_array_index(reached, u64, i));
}

static bool checks_stack_protector(struct elf_file *file, const GArray *listing,
				   const struct listed_instruction *branch)
{
	const struct listed_instruction *call = ranges_find(listing, branch->target);
	const struct elf_relocation *entry =
		call && call->operation == OPERATION_CALL ? entry_of(file, call) : NULL;

	return entry && g_str_equal(entry->symbol, "__stack_chk_fail");
}

void hasten_exit_point(struct elf_file *file, const GArray *functions, struct probe_point *point)
{
	const struct address_range *function = ranges_find(functions, point->address);
	g_autoptr(GArray) listing = function ? code_listing(file, *function) : NULL;
	const struct listed_instruction *at = listing ? ranges_find(listing, point->address) : NULL;
	struct probe_argument result = function_result();

	if (!at || at->operation != OPERATION_RETURN)
		return;
	while (at != listed_at(listing, 0)) {
		at--;
		if (at->operation != OPERATION_OTHER && at->operation != OPERATION_MOVE)
			break;
		if (!(at->changed >> result.base & 1))
			continue;
		if (at->operation != OPERATION_MOVE || at->source.place != ARGUMENT_IN_REGISTER)
			return;
		result = at->source;
	}
	if (at->operation != OPERATION_BRANCH || !checks_stack_protector(file, listing, at))
		return;
	point->address = at->range.start;
	point->site.arguments[0] = result;
}
