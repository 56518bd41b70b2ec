/* A build with DWARF describes its own layout. */
#include "elf/dwarf/dwarf_types.h"
#include "runtime/ruby/ruby.h"

static const struct {
	const char *name;
	size_t field;
	u32 versions;
	const char *structure;
	const char *member;
} fields[] = {
#define X(field, versions, structure, member)                                                      \
	{ #field, offsetof(struct ruby_offsets, field), versions, structure, member },
	RUBY_OFFSETS(X)
#undef X
};

bool ruby_offsets_from_dwarf(const struct elf_file *file, const struct ruby_traits *traits,
			     struct ruby_offsets *offsets, GError **error)
{
	g_autoptr(DwarfTypes) types = dwarf_types_open(file);

	if (!types)
		return failed(error, "it has no DWARF");
	*offsets = (struct ruby_offsets){ 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		if (fields[i].versions & traits->class_names &&
		    !dwarf_types_offset(types, fields[i].structure, fields[i].member,
					G_STRUCT_MEMBER_P(offsets, fields[i].field)))
			return failed(error, "its DWARF does not describe %s%s%s",
				      fields[i].structure, *fields[i].member ? "." : "",
				      fields[i].member);
	return true;
}

static char *spell_row(unsigned version, const struct ruby_offsets *offsets)
{
	enum {
		LINE_COLUMNS = 96,
		INDENT = 4
	};
	GString *row = g_string_new(NULL);
	size_t column = INDENT - 1;

	g_string_printf(row, "{ %u,\n  {", version);
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		u32 offset = G_STRUCT_MEMBER(u32, offsets, fields[i].field);
		g_autofree char *item = g_strdup_printf(" .%s = %u,", fields[i].name, offset);

		if (!offset)
			continue;
		if (column + strlen(item) > LINE_COLUMNS) {
			column = INDENT - 1;
			g_string_append_printf(row, "\n%*s", INDENT - 1, "");
		}
		g_string_append(row, item);
		column += strlen(item);
	}
	return g_string_free(g_string_append(row, " } },"), FALSE);
}

char *ruby_describe_layout(struct elf_file *file, struct elf_file *debug_file, GError **error)
{
	struct ruby_offsets offsets;
	char text[32];
	unsigned version;

	if (!elf_file_symbol(file, "ruby_version") ||
	    !ruby_read_version(file, text, &version, error) ||
	    !ruby_offsets_from_dwarf(debug_file ?: file, ruby_traits_for(version), &offsets, error))
		return NULL;
	ruby_resize_mutexes(&offsets, -(s32)ruby_mutex_growth(ruby_is_for_musl(file)));
	return spell_row(version, &offsets);
}
