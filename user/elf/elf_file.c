#include "elf/elf_file.h"

#include <string.h>
#include <unistd.h>

#define HUGE_TABLE "one of its tables is past the limit of 512 MiB"

enum {
	MAX_SECTION_BYTES = 512 << 20,
	MAX_SEGMENTS = 256,
};

struct elf_file {
	int fd, shared_dwarf;
	Elf *elf;
	GArray *segments;
	/* Read at first use. */
	GArray *symbols;
	GArray *relocations;
};

/* No tool compresses a table, and a few bytes can unpack to any size. */
static bool is_huge(const GElf_Shdr *table)
{
	return table->sh_size > MAX_SECTION_BYTES || table->sh_flags & SHF_COMPRESSED;
}

/* libelf and libdw read a table whole, and a sparse file can claim any size at no cost. */
static bool has_huge_table(Elf *elf)
{
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	if (gelf_getshdr(elf_getscn(elf, names), &header) && is_huge(&header))
		return true;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;

		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		bool is_table = header.sh_type != SHT_PROGBITS ||
				g_str_has_prefix(name, ".eh_frame") ||
				g_str_has_prefix(name, ".gnu_debug");

		if (is_table && is_huge(&header))
			return true;
	}
	return false;
}

/* NULL, or the limit that the file is past. */
static const char *read_segments(struct elf_file *file)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (i == MAX_SEGMENTS)
			return "it is past the limit of 256 segments";
		/* A frame holds its offset in 32 bits. */
		if (segment.p_flags & PF_X && segment.p_offset + segment.p_filesz > G_MAXUINT32)
			return "its code lies past the limit of 4 GiB";
		if (segment.p_type == PT_LOAD)
			g_array_append_val(file->segments, segment);
		else if (segment.p_type != PT_GNU_RELRO && segment.p_type != PT_TLS &&
			 segment.p_filesz > MAX_SECTION_BYTES)
			return HUGE_TABLE;
	}
	return has_huge_table(file->elf) ? HUGE_TABLE : NULL;
}

/* Past 65,535 segments or sections their number is kept elsewhere, and may be anything. */
static bool is_for_this_processor(int fd)
{
	Elf64_Ehdr header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
	       header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
	       header.e_machine == ARCH_MACHINE && header.e_phnum != PN_XNUM &&
	       (header.e_shnum || !header.e_shoff);
}

struct elf_file *elf_file_open(int fd, GError **error)
{
	g_autoptr(ElfFile) file = g_new0(struct elf_file, 1);
	GElf_Ehdr header;

	elf_version(EV_CURRENT);
	file->fd = fd;
	file->shared_dwarf = -1;
	file->elf = is_for_this_processor(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	file->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
	if (!gelf_getehdr(file->elf, &header)) {
		(void)failed(error, "not an " ARCH_NAME " ELF file");
		return NULL;
	}

	const char *excess = read_segments(file);

	if (excess) {
		g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM, excess);
		return NULL;
	}
	return g_steal_pointer(&file);
}

void elf_file_set_shared_dwarf(struct elf_file *file, int fd)
{
	file->shared_dwarf = fd;
}

int elf_file_shared_dwarf(const struct elf_file *file)
{
	return file->shared_dwarf;
}

void elf_file_free(struct elf_file *file)
{
	elf_end(file->elf);
	g_array_unref(file->segments);
	g_clear_pointer(&file->symbols, g_array_unref);
	g_clear_pointer(&file->relocations, g_array_unref);
	g_free(file);
}

Elf *elf_file_handle(const struct elf_file *file)
{
	return file->elf;
}

const GArray *elf_file_segments(const struct elf_file *file)
{
	return file->segments;
}

bool segments_address_of(const GArray *segments, u64 offset, u64 *address)
{
	for (guint i = 0; i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);

		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool segments_offset_of(const GArray *segments, u64 address, u64 *offset)
{
	for (guint i = 0; i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);

		if (address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

size_t elf_file_read(const struct elf_file *file, u64 address, void *buffer, size_t size)
{
	u64 offset;

	if (!segments_offset_of(file->segments, address, &offset))
		return 0;

	ssize_t count = pread(file->fd, buffer, size, (off_t)offset);

	return MAX(count, 0);
}

static Elf_Data *section_data(Elf_Scn *section, GElf_Shdr *header)
{
	if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS ||
	    header->sh_size > MAX_SECTION_BYTES)
		return NULL;
	return elf_getdata(section, NULL);
}

Elf_Data *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) &&
		    g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name) == 0)
			return section_data(section, header);
	return NULL;
}

u64 elf_file_entry(const struct elf_file *file)
{
	GElf_Ehdr header;
	GElf_Shdr section;
	GElf_Dyn entry;
	Elf_Data *dynamic = elf_file_section(file, ".dynamic", &section);
	bool needs_libraries = false;

	for (int i = 0; dynamic && gelf_getdyn(dynamic, i, &entry); i++)
		needs_libraries |= entry.d_tag == DT_NEEDED;
	/* Older linkers give a library an entry point too, at its first function. */
	if (needs_libraries && !elf_file_section(file, ".interp", &section))
		return 0;
	return gelf_getehdr(file->elf, &header) ? header.e_entry : 0;
}

bool elf_file_may_hold_libc(const struct elf_file *file)
{
	GElf_Shdr section;
	GElf_Dyn entry;
	Elf_Data *dynamic = elf_file_section(file, ".dynamic", &section);
	bool needs_libraries = false;

	for (int i = 0; dynamic && gelf_getdyn(dynamic, i, &entry); i++) {
		needs_libraries |= entry.d_tag == DT_NEEDED;
		if (entry.d_tag != DT_SONAME)
			continue;

		const char *name = elf_strptr(file->elf, section.sh_link, entry.d_un.d_val) ?: "";

		/* Before glibc 2.34, libpthread has a sigaction of its own. */
		if (g_str_has_prefix(name, "libc.so") || g_str_has_prefix(name, "libpthread.so"))
			return true;
	}
	return !needs_libraries;
}

GArray *elf_file_code_sections(const struct elf_file *file)
{
	GArray *sections = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			g_array_append_vals(
				sections,
				&(struct address_range){ header.sh_addr,
							 header.sh_addr + header.sh_size },
				1);
	ranges_sort(sections);
	return sections;
}

static void read_symbols(struct elf_file *file, const char *section)
{
	GElf_Shdr header;
	GElf_Sym raw;
	Elf_Data *data = elf_file_section(file, section, &header);

	for (int i = 0; data && gelf_getsym(data, i, &raw); i++) {
		struct elf_symbol symbol = {
			.name = elf_strptr(file->elf, header.sh_link, raw.st_name),
			.address = raw.st_value,
			.size = raw.st_size,
			.type = GELF_ST_TYPE(raw.st_info),
			.binding = GELF_ST_BIND(raw.st_info),
		};

		if (raw.st_shndx != SHN_UNDEF && symbol.name && *symbol.name)
			g_array_append_val(file->symbols, symbol);
	}
}

const GArray *elf_file_symbols(struct elf_file *file)
{
	if (!file->symbols) {
		file->symbols = g_array_new(FALSE, FALSE, sizeof(struct elf_symbol));
		read_symbols(file, ".dynsym");
		read_symbols(file, ".symtab");
	}
	return file->symbols;
}

const struct elf_symbol *elf_file_symbol(struct elf_file *file, const char *name)
{
	const GArray *symbols = elf_file_symbols(file);

	for (guint i = 0; i < symbols->len; i++)
		if (g_str_equal(g_array_index(symbols, struct elf_symbol, i).name, name))
			return &g_array_index(symbols, struct elf_symbol, i);
	return NULL;
}

static void read_relocations(struct elf_file *file, const char *section)
{
	GElf_Shdr header, symbols_header = { 0 };
	GElf_Rela raw;
	Elf_Data *data = elf_file_section(file, section, &header);
	Elf_Data *symbols = elf_file_section(file, ".dynsym", &symbols_header);

	for (int i = 0; data && gelf_getrela(data, i, &raw); i++) {
		struct elf_relocation relocation = { raw.r_offset, GELF_R_TYPE(raw.r_info), 0, "" };
		GElf_Sym symbol;

		if (relocation.type == RELOCATION_RELATIVE) {
			relocation.target = raw.r_addend;
		} else if (relocation.type == RELOCATION_INDIRECT) {
			relocation.resolver = raw.r_addend;
		} else if (gelf_getsym(symbols, GELF_R_SYM(raw.r_info), &symbol)) {
			relocation.symbol =
				elf_strptr(file->elf, symbols_header.sh_link, symbol.st_name) ?: "";
			if (symbol.st_shndx != SHN_UNDEF)
				relocation.target = symbol.st_value + raw.r_addend;
		}
		g_array_append_val(file->relocations, relocation);
	}
}

const GArray *elf_file_relocations(struct elf_file *file)
{
	if (!file->relocations) {
		file->relocations = g_array_new(FALSE, FALSE, sizeof(struct elf_relocation));
		read_relocations(file, ".rela.plt");
		read_relocations(file, ".rela.dyn");
	}
	return file->relocations;
}

static const struct elf_relocation *find_relocation(struct elf_file *file, u64 address,
						    const char *got_symbol)
{
	const GArray *relocations = elf_file_relocations(file);

	for (guint i = 0; i < relocations->len; i++) {
		const struct elf_relocation *relocation =
			&g_array_index(relocations, struct elf_relocation, i);

		if (got_symbol ? relocation->type == RELOCATION_GOT &&
					 g_str_equal(relocation->symbol, got_symbol)
			       : relocation->address == address)
			return relocation;
	}
	return NULL;
}

const struct elf_relocation *elf_file_relocation(struct elf_file *file, u64 address)
{
	return find_relocation(file, address, NULL);
}

const struct elf_relocation *elf_file_got_entry(struct elf_file *file, const char *symbol)
{
	return find_relocation(file, 0, symbol);
}
