#include "elf/dwarf/source_lines.h"

#include <dwarf.h>
#include <string.h>

#include "elf/dwarf/dwarf_file.h"

enum {
	MAX_SCOPE_DEPTH = 256
};

struct covering {
	struct address_range range;
	Dwarf_Die die;
};

struct source_lines {
	struct dwarf_file *dwarf;
	/* struct covering. Not from .debug_aranges, which clang and rustc may leave out. */
	GArray *units;
	/* A unit's offset to its functions, as struct covering, once one was looked for. */
	GHashTable *functions;
};

static void add_ranges(GArray *coverings, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	/* The linker leaves a function that it dropped at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			g_array_append_vals(coverings, &(struct covering){ { start, end }, *die },
					    1);
}

struct source_lines *source_lines_open(int fd, int shared_fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	struct dwarf_file *dwarf = dwarf_file_open(elf, shared_fd);
	Dwarf_Die unit;

	if (!dwarf) {
		elf_end(elf);
		return NULL;
	}

	struct source_lines *lines = g_new(struct source_lines, 1);

	lines->dwarf = dwarf;
	lines->units = g_array_new(FALSE, FALSE, sizeof(struct covering));
	lines->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	for (Dwarf_CU *at = NULL;
	     dwarf_get_units(dwarf->own, at, &at, NULL, NULL, &unit, NULL) == 0;)
		add_ranges(lines->units, &unit);
	ranges_sort(lines->units);
	return lines;
}

void source_lines_free(struct source_lines *lines)
{
	Elf *elf = dwarf_getelf(lines->dwarf->own);

	g_hash_table_unref(lines->functions);
	g_array_unref(lines->units);
	dwarf_file_free(lines->dwarf);
	elf_end(elf);
	g_free(lines);
}

static int add_function(Dwarf_Die *function, void *coverings)
{
	add_ranges(coverings, function);
	return DWARF_CB_OK;
}

static const GArray *unit_functions(struct source_lines *lines, Dwarf_Die *unit)
{
	gpointer key = GSIZE_TO_POINTER(dwarf_dieoffset(unit));
	GArray *functions = g_hash_table_lookup(lines->functions, key);

	if (!functions) {
		functions = g_array_new(FALSE, FALSE, sizeof(struct covering));
		dwarf_getfuncs(unit, add_function, functions, 0);
		ranges_sort(functions);
		g_hash_table_insert(lines->functions, key, functions);
	}
	return functions;
}

static u32 number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? 0 : value;
}

static const char *name_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute))
		       ?: dwarf_diename(function);
}

/* Moves to the block or inlined call directly inside this one that holds the address. */
static bool enter_scope(Dwarf_Die *scope, u64 address)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

/* Appends each function but the innermost, at the line where it calls the next. */
static struct source_place descend(Dwarf_Die *unit, Dwarf_Die scope, u64 address, GArray *places)
{
	struct source_place place = { .first_line = number_of(&scope, DW_AT_decl_line) };
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	for (u32 depth = 0; depth < MAX_SCOPE_DEPTH && enter_scope(&scope, address); depth++) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine || !name_of(&scope))
			continue;
		place.path = dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), NULL, NULL);
		place.line = number_of(&scope, DW_AT_call_line);
		g_array_append_val(places, place);
		place = (struct source_place){ .inlined_function = name_of(&scope),
					       .first_line = number_of(&scope, DW_AT_decl_line) };
	}
	return place;
}

void source_lines_find(struct source_lines *lines, u64 address, GArray *places)
{
	const struct covering *covering = ranges_find(lines->units, address);

	if (!covering)
		return;

	Dwarf_Die unit = covering->die;
	const struct covering *function = ranges_find(unit_functions(lines, &unit), address);
	struct source_place place = { 0 };
	Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
	int line = 0;

	if (function)
		place = descend(&unit, function->die, address, places);
	dwarf_lineno(row, &line);
	place.path = dwarf_linesrc(row, NULL, NULL);
	place.line = line;
	g_array_append_val(places, place);
}
