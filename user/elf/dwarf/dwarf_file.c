#include "elf/dwarf/dwarf_file.h"

#include <string.h>

#include "base/failure.h"
#include "elf/elf_file.h"

static const u64 MAX_DWARF_BYTES = 2ULL << 30;

#define EMPTY_NAMES "\0.shstrtab\0.debug_info"

/* The least that libdw takes for a file with DWARF. */
struct empty_image {
	Elf64_Ehdr header;
	Elf64_Shdr none, names, info;
	char name_bytes[sizeof(EMPTY_NAMES)];
	char info_byte;
};

struct opened {
	struct dwarf_file file;
	struct elf_file *shared_elf;
	struct empty_image image;
	Elf *empty_elf;
	Dwarf *empty;
};

static const struct empty_image empty_image = {
	.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				 EV_CURRENT },
		    .e_version = EV_CURRENT,
		    .e_shoff = offsetof(struct empty_image, none),
		    .e_ehsize = sizeof(Elf64_Ehdr),
		    .e_shentsize = sizeof(Elf64_Shdr),
		    .e_shnum = 3,
		    .e_shstrndx = 1 },
	.names = { .sh_name = 1,
		   .sh_type = SHT_STRTAB,
		   .sh_offset = offsetof(struct empty_image, name_bytes),
		   .sh_size = sizeof(EMPTY_NAMES) },
	.info = { .sh_name = 1 + sizeof(".shstrtab"),
		  .sh_type = SHT_PROGBITS,
		  .sh_offset = offsetof(struct empty_image, info_byte),
		  .sh_size = 1 },
	.name_bytes = EMPTY_NAMES,
};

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

static Dwarf *begin(Elf *elf)
{
	Dwarf *dwarf = is_within_limit(elf) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

	if (dwarf)
		end_strings(elf);
	return dwarf;
}

struct dwarf_file *dwarf_file_open(Elf *elf, int shared_fd)
{
	struct opened *opened = g_new0(struct opened, 1);
	struct dwarf_file *file = &opened->file;

	opened->image = empty_image;
	opened->empty_elf = elf_memory((char *)&opened->image, sizeof(opened->image));
	opened->empty = dwarf_begin_elf(opened->empty_elf, DWARF_C_READ, NULL);
	file->own = opened->empty ? begin(elf) : NULL;
	if (!file->own) {
		dwarf_file_free(file);
		return NULL;
	}
	opened->shared_elf = shared_fd < 0 ? NULL : elf_file_open(shared_fd, NULL);
	file->shared = opened->shared_elf ? begin(elf_file_handle(opened->shared_elf)) : NULL;
	/* libdw goes looking only for a file that has been given none. */
	if (file->shared)
		dwarf_setalt(file->shared, opened->empty);
	else
		file->shared = opened->empty;
	dwarf_setalt(file->own, file->shared);
	return file;
}

void dwarf_file_free(struct dwarf_file *file)
{
	struct opened *opened = (struct opened *)file;

	dwarf_end(file->own);
	if (file->shared != opened->empty)
		dwarf_end(file->shared);
	g_clear_pointer(&opened->shared_elf, elf_file_free);
	dwarf_end(opened->empty);
	elf_end(opened->empty_elf);
	g_free(opened);
}
