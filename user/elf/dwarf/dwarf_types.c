#include "elf/dwarf/dwarf_types.h"

#include <dwarf.h>

#include "elf/dwarf/dwarf_file.h"

/* Units are read only as far as the structures that are asked for. */
struct dwarf_types {
	struct dwarf_file *dwarf;
	/* The file being read, then the one that dwz moved shared types to, then NULL. */
	Dwarf *reading;
	Dwarf_CU *unit;
	GHashTable *structures; /* name to Dwarf_Die */
};

struct dwarf_types *dwarf_types_open(const struct elf_file *file)
{
	struct dwarf_file *dwarf =
		dwarf_file_open(elf_file_handle(file), elf_file_shared_dwarf(file));

	if (!dwarf)
		return NULL;

	struct dwarf_types types = { dwarf, dwarf->own, NULL,
				     g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free) };

	return g_memdup2(&types, sizeof(types));
}

void dwarf_types_free(struct dwarf_types *types)
{
	g_hash_table_unref(types->structures);
	dwarf_file_free(types->dwarf);
	g_free(types);
}

static void read_next_unit(struct dwarf_types *types)
{
	Dwarf_Die unit, die;

	if (dwarf_get_units(types->reading, types->unit, &types->unit, NULL, NULL, &unit, NULL)) {
		types->reading = types->reading == types->dwarf->own ? types->dwarf->shared : NULL;
		types->unit = NULL;
		return;
	}
	for (int end = dwarf_child(&unit, &die); !end; end = dwarf_siblingof(&die, &die)) {
		const char *name =
			dwarf_tag(&die) == DW_TAG_structure_type ? dwarf_diename(&die) : NULL;

		if (name && !dwarf_hasattr(&die, DW_AT_declaration) &&
		    !g_hash_table_contains(types->structures, name))
			g_hash_table_insert(types->structures, (gpointer)name,
					    g_memdup2(&die, sizeof(die)));
	}
}

/* Moves from a structure or union to the type of its member, and adds the member's offset. */
static bool enter_member(Dwarf_Die *type, const char *name, u32 *offset)
{
	Dwarf_Die member;
	Dwarf_Attribute attribute;
	Dwarf_Word location = 0;
	int end = dwarf_child(type, &member);

	while (!end && g_strcmp0(dwarf_diename(&member), name) != 0)
		end = dwarf_siblingof(&member, &member);
	if (end)
		return false;
	/* A union's members have no location. */
	dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &location);
	*offset += location;
	return dwarf_formref_die(dwarf_attr(&member, DW_AT_type, &attribute), type) &&
	       dwarf_peel_type(type, type) == 0;
}

static bool follow_path(Dwarf_Die type, const char *path, u32 *offset)
{
	g_auto(GStrv) names = g_strsplit(path, ".", 0);

	*offset = 0;
	for (char **name = names; *name; name++)
		if (!enter_member(&type, *name, offset))
			return false;
	return true;
}

bool dwarf_types_offset(struct dwarf_types *types, const char *structure, const char *member,
			u32 *offset)
{
	g_auto(GStrv) paths = g_strsplit(member, "|", 0);
	Dwarf_Die *type;

	while (!(type = g_hash_table_lookup(types->structures, structure))) {
		if (!types->reading)
			return false;
		read_next_unit(types);
	}
	if (!*member) {
		*offset = dwarf_bytesize(type);
		return true;
	}
	for (char **path = paths; *path; path++)
		if (follow_path(*type, *path, offset))
			return true;
	return false;
}
