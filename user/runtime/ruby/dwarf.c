/* A build with DWARF describes its own layout. */
#include "elf/dwarf_types.h"
#include "runtime/ruby/ruby.h"

static const struct {
	size_t field;
	u32 versions;
	const char *structure;
	const char *member;
} fields[] = {
#define X(field, versions, structure, member)                                                      \
	{ offsetof(struct ruby_offsets, field), versions, structure, member },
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
