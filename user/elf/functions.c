#include "elf/functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "elf/machine_code.h"

/* The bytes of a pointer in this encoding; 0 for the variable ones, which no linker emits. */
static size_t encoded_size(u8 encoding)
{
	static const u8 sizes[8] = {
		[DW_EH_PE_absptr] = 8,
		[DW_EH_PE_udata4] = 4,
		[DW_EH_PE_udata8] = 8,
	};

	return sizes[encoding & 7];
}

static u64 decode(const u8 *bytes, u8 encoding)
{
	u64 value = 0;

	memcpy(&value, bytes, encoded_size(encoding));
	return (encoding & 0xf) == DW_EH_PE_sdata4 ? (u64)(s32)value : value;
}

/* How the entries that share this header encode addresses: the datum of augmentation R. */
static u8 address_encoding(const Dwarf_CIE *header)
{
	size_t at = 0;

	for (const char *letter = header->augmentation;
	     *letter && at < header->augmentation_data_size; letter++) {
		if (*letter == 'R')
			return header->augmentation_data[at];
		if (*letter == 'P')
			at += 1 + encoded_size(header->augmentation_data[at]);
		else if (*letter == 'L')
			at++;
	}
	return DW_EH_PE_absptr;
}

static void add_function(GArray *functions, const Dwarf_FDE *entry, u8 encoding, u64 address)
{
	size_t size = encoded_size(encoding);
	struct address_range range;

	if (!size || entry->end - entry->start < (ptrdiff_t)(2 * size))
		return;
	range.start = decode(entry->start, encoding);
	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		range.start += address;
	range.end = range.start + decode(entry->start + size, encoding);
	if (range.start < range.end)
		g_array_append_val(functions, range);
}

GArray *functions_read(const struct elf_file *file)
{
	GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	g_autoptr(GHashTable) encodings = g_hash_table_new(NULL, NULL);
	const u8 *identity = (const u8 *)elf_getident(elf_file_handle(file), NULL);
	GElf_Shdr section;
	Elf_Data *data = elf_file_section(file, ".eh_frame", &section);
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next;
	     data && dwarf_next_cfi(identity, data, true, at, &next, &entry) == 0; at = next) {
		gpointer encoding;

		if (dwarf_cfi_cie_p(&entry))
			g_hash_table_insert(encodings, GSIZE_TO_POINTER(at),
					    GUINT_TO_POINTER(address_encoding(&entry.cie)));
		else if (g_hash_table_lookup_extended(encodings,
						      GSIZE_TO_POINTER(entry.fde.CIE_pointer), NULL,
						      &encoding))
			add_function(functions, &entry.fde, GPOINTER_TO_UINT(encoding),
				     section.sh_addr + (entry.fde.start - (const u8 *)data->d_buf));
	}
	ranges_sort(functions);
	return functions;
}

struct address_range functions_cold_part(const GArray *functions, const struct address_range *body,
					 const GArray *references)
{
	for (guint i = 0; i < references->len; i++) {
		const struct code_reference *jump =
			&g_array_index(references, struct code_reference, i);
		const struct address_range *part = ranges_find(functions, jump->address);

		if (jump->kind == REFERENCE_BRANCH && part && part != body)
			return *part;
	}
	return (struct address_range){ 0 };
}
