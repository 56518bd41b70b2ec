#include "replay/record/stub_file.h"

#include <string.h>

#include "elf/symbols.h"
#include "replay/record/eh_frame.h"
#include "replay/record/secrets.h"
#include "replay/replay_file.h"

enum section {
	NO_SECTION,
	/* Of symbols and of sections alike. */
	NAMES,
	SYMBOLS,
	RELOCATIONS,
	UNWIND,
	SECTIONS,
};

static const struct {
	const char *name;
	Elf64_Shdr header;
} sections[SECTIONS] = {
	[NO_SECTION] = { "" },
	[NAMES] = { ".dynstr", { .sh_type = SHT_STRTAB } },
	[SYMBOLS] = { ".dynsym",
		      { .sh_type = SHT_DYNSYM,
			.sh_link = NAMES,
			.sh_entsize = sizeof(Elf64_Sym) } },
	[RELOCATIONS] = { ".rela.dyn",
			  { .sh_type = SHT_RELA,
			    .sh_link = SYMBOLS,
			    .sh_entsize = sizeof(Elf64_Rela) } },
	[UNWIND] = { ".eh_frame", { .sh_type = SHT_PROGBITS } },
};

struct stub {
	struct elf_file *real;
	GByteArray *contents[SECTIONS];
	GVariantBuilder pieces;
};

struct file_needs *file_needs_new(void)
{
	struct file_needs needs = {
		.frames = g_array_new(FALSE, FALSE, sizeof(u64)),
		.functions = g_array_new(FALSE, FALSE, sizeof(u64)),
		.symbols = g_array_new(FALSE, FALSE, sizeof(struct elf_symbol)),
		.relocations = g_array_new(FALSE, FALSE, sizeof(struct elf_relocation)),
		.data = g_array_new(FALSE, FALSE, sizeof(struct address_range)),
	};

	return g_memdup2(&needs, sizeof(needs));
}

void file_needs_free(struct file_needs *needs)
{
	g_array_unref(needs->frames);
	g_array_unref(needs->functions);
	g_array_unref(needs->symbols);
	g_array_unref(needs->relocations);
	g_array_unref(needs->data);
	g_free(needs);
}

/* A symbol with no size covers the function that starts there. */
static void need_frames(struct elf_file *real, struct file_needs *needs)
{
	g_autoptr(Symbols) symbols = symbols_new(real, NULL);

	for (guint i = 0; i < needs->frames->len; i++) {
		struct native_function function =
			symbols_find(symbols, g_array_index(needs->frames, u64, i));
		struct elf_symbol symbol = { .name = g_intern_string(function.name),
					     .address = function.start,
					     .type = STT_FUNC,
					     .binding = STB_GLOBAL };

		g_array_append_val(needs->functions, function.address);
		if (function.name)
			g_array_append_val(needs->symbols, symbol);
	}
}

/* Gives where in the section the bytes are. */
static guint append(struct stub *stub, enum section section, const void *bytes, size_t size)
{
	return g_byte_array_append(stub->contents[section], bytes, size)->len - size;
}

static guint add_name(struct stub *stub, const char *name)
{
	return append(stub, NAMES, name, strlen(name) + 1);
}

/* Gives its index. */
static guint add_symbol(struct stub *stub, const struct elf_symbol *symbol, bool is_defined)
{
	Elf64_Sym entry = { .st_name = add_name(stub, symbol->name),
			    .st_info = ELF64_ST_INFO(symbol->binding, symbol->type),
			    .st_shndx = is_defined ? SHN_ABS : SHN_UNDEF,
			    .st_value = symbol->address,
			    .st_size = symbol->size };

	return append(stub, SYMBOLS, &entry, sizeof(entry)) / sizeof(entry);
}

static void add_symbols(struct stub *stub, const GArray *symbols)
{
	g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);

	add_symbol(stub, &(struct elf_symbol){ .name = "" }, false);
	for (guint i = 0; i < symbols->len; i++) {
		const struct elf_symbol *symbol = &g_array_index(symbols, struct elf_symbol, i);

		if (g_hash_table_add(added, (gpointer)symbol->name))
			add_symbol(stub, symbol, true);
	}
}

static void add_relocation(struct stub *stub, const struct elf_relocation *relocation)
{
	struct elf_symbol symbol = { .name = relocation->symbol,
				     .address = relocation->target,
				     .type = STT_OBJECT };
	guint index = *symbol.name ? add_symbol(stub, &symbol, relocation->target) : 0;
	Elf64_Rela entry = { relocation->address, ELF64_R_INFO(index, relocation->type),
			     index ? 0 : relocation->target };

	append(stub, RELOCATIONS, &entry, sizeof(entry));
}

/* The few that lead to the file's own thread-local variables are searched for, not asked for. */
static void add_relocations(struct stub *stub, const GArray *relocations)
{
	GElf_Shdr header;
	Elf_Data *all = elf_file_section(stub->real, sections[RELOCATIONS].name, &header);
	GElf_Rela entry;

	for (guint i = 0; i < relocations->len; i++)
		add_relocation(stub, &g_array_index(relocations, struct elf_relocation, i));
	for (int i = 0; all && gelf_getrela(all, i, &entry); i++)
		if (entry.r_info == GELF_R_INFO(0, RELOCATION_TLS_MODULE))
			append(stub, RELOCATIONS, &entry, sizeof(entry));
}

static bool overlaps_code(struct elf_file *file, struct address_range range)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf_file_handle(file), section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    range.start < header.sh_addr + header.sh_size && header.sh_addr < range.end)
			return true;
	return false;
}

static void add_data(struct stub *stub, GArray *ranges, char **secrets)
{
	u64 covered = 0, offset;

	ranges_sort(ranges);
	for (guint i = 0; i < ranges->len; i++) {
		struct address_range range = g_array_index(ranges, struct address_range, i);

		range.start = MAX(range.start, covered);
		if (range.start >= range.end || overlaps_code(stub->real, range) ||
		    !segments_offset_of(elf_file_segments(stub->real), range.start, &offset))
			continue;

		g_autofree u8 *bytes = g_malloc(range.end - range.start);
		size_t size =
			elf_file_read(stub->real, range.start, bytes, range.end - range.start);

		blot_out(bytes, size, secrets);
		add_piece(&stub->pieces, offset, bytes, size);
		covered = range.end;
	}
}

static u64 round_to_word(u64 offset)
{
	return (offset + 7) & ~7ULL;
}

static u64 end_of_segments(const GArray *segments)
{
	u64 end = 0;

	for (guint i = 0; i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);

		end = MAX(end, segment->p_offset + segment->p_filesz);
	}
	return round_to_word(end);
}

/* They follow the segments. Gives the offset of their headers. */
static u64 write_sections(struct stub *stub)
{
	u64 offset = end_of_segments(elf_file_segments(stub->real));
	Elf64_Shdr headers[SECTIONS] = { 0 };

	for (enum section i = NAMES; i < SECTIONS; i++) {
		headers[i] = sections[i].header;
		headers[i].sh_name = add_name(stub, sections[i].name);
	}
	for (enum section i = NAMES; i < SECTIONS; i++) {
		headers[i].sh_offset = offset;
		headers[i].sh_size = stub->contents[i]->len;
		add_piece(&stub->pieces, offset, stub->contents[i]->data, headers[i].sh_size);
		offset = round_to_word(offset + headers[i].sh_size);
	}
	add_piece(&stub->pieces, offset, headers, sizeof(headers));
	return offset;
}

static void write_headers(struct stub *stub, u64 section_headers)
{
	const GArray *segments = elf_file_segments(stub->real);
	GElf_Ehdr header;

	gelf_getehdr(elf_file_handle(stub->real), &header);
	header.e_entry = elf_file_entry(stub->real);
	header.e_phoff = sizeof(header);
	header.e_phnum = segments->len;
	header.e_shoff = section_headers;
	header.e_shnum = SECTIONS;
	header.e_shstrndx = NAMES;
	add_piece(&stub->pieces, 0, &header, sizeof(header));
	add_piece(&stub->pieces, header.e_phoff, segments->data, segments->len * sizeof(GElf_Phdr));
}

GVariant *stub_file_make(struct elf_file *real, struct file_needs *needs, char **secrets)
{
	struct stub stub = { real, .pieces = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(PIECES_TYPE)) };

	for (enum section i = NAMES; i < SECTIONS; i++)
		stub.contents[i] = g_byte_array_new();
	need_frames(real, needs);
	add_symbols(&stub, needs->symbols);
	add_relocations(&stub, needs->relocations);
	eh_frame_excerpt(real, needs->functions, stub.contents[UNWIND]);
	add_data(&stub, needs->data, secrets);
	write_headers(&stub, write_sections(&stub));
	for (enum section i = NAMES; i < SECTIONS; i++)
		g_byte_array_unref(stub.contents[i]);
	return g_variant_builder_end(&stub.pieces);
}
