#include "elf/dwarf/dwarf_file.h"

#include <string.h>

#include "base/failure.h"
#include "types.h"

static const u64 MAX_DWARF_BYTES = 2ULL << 30;

/* libdw reads and unpacks every debug section at once. */
static bool is_within_limit(Elf *elf)
{
	u64 left = MAX_DWARF_BYTES;
	size_t names = 0;
	GElf_Shdr header;
	GElf_Chdr packed;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    !strstr(elf_strptr(elf, names, header.sh_name) ?: "", "debug"))
			continue;
		if (header.sh_size > left)
			return false;
		left -= header.sh_size;
		if (!gelf_getchdr(section, &packed))
			continue;
		if (packed.ch_size > left)
			return false;
		left -= packed.ch_size;
	}
	return true;
}

/* Before 0.189, libdw reads on past a table of strings whose last one does not end. */
static void end_strings(Elf *elf)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;
		Elf_Data *data = name && strstr(name, "debug") &&
						 (g_str_has_suffix(name, "_str") ||
						  g_str_has_suffix(name, "_str.dwo"))
					 ? elf_getdata(section, NULL)
					 : NULL;

		if (data && data->d_buf && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = 0;
	}
}

Dwarf *dwarf_file_open(Elf *elf)
{
	Dwarf *dwarf = is_within_limit(elf) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

	if (dwarf)
		end_strings(elf);
	return dwarf;
}
