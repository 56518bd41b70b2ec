#include "replay/record/eh_frame.h"

#include <string.h>

#include "elf/functions.h"

/* How an entry begins, in the encoding that linkers use for all but huge files. */
struct entry {
	/* Of what follows. 0 ends the section. */
	u32 length;
	/* Back from this field to the entry's CIE; 0 in a CIE, which has no more of these fields.
	 */
	u32 to_header;
	/* From this field to the function. */
	s32 to_function;
};

struct cutter {
	const u8 *section;
	GByteArray *excerpt;
	/* The offset of a CIE in the section to its offset in the excerpt. */
	GHashTable *headers;
};

static guint copy_entry(struct cutter *cutter, size_t offset)
{
	guint place = cutter->excerpt->len;
	u32 length;

	memcpy(&length, cutter->section + offset, sizeof(length));
	g_byte_array_append(cutter->excerpt, cutter->section + offset, sizeof(length) + length);
	return place;
}

static void copy_function(struct cutter *cutter, size_t offset, struct entry entry, u64 function)
{
	size_t header = offset + offsetof(struct entry, to_header) - entry.to_header;
	gpointer key = GSIZE_TO_POINTER(header);

	if (!g_hash_table_contains(cutter->headers, key))
		g_hash_table_insert(cutter->headers, key,
				    GUINT_TO_POINTER(copy_entry(cutter, header)));

	guint place = copy_entry(cutter, offset);

	entry.to_header = place + offsetof(struct entry, to_header) -
			  GPOINTER_TO_UINT(g_hash_table_lookup(cutter->headers, key));
	entry.to_function = function - (place + offsetof(struct entry, to_function));
	memcpy(cutter->excerpt->data + place, &entry, sizeof(entry));
}

/* An entry point with no unwind information is known by how short its gap is. */
static void add_neighbours(const GArray *functions, u64 entry, GHashTable *starts)
{
	for (guint i = 1; i < functions->len; i++) {
		const struct address_range *pair =
			&g_array_index(functions, struct address_range, i - 1);

		if (pair[0].end <= entry && entry < pair[1].start) {
			g_hash_table_add(starts, GSIZE_TO_POINTER(pair[0].start));
			g_hash_table_add(starts, GSIZE_TO_POINTER(pair[1].start));
		}
	}
}

static GHashTable *function_starts(const struct elf_file *file, const GArray *addresses)
{
	g_autoptr(GArray) functions = functions_read(file);
	GHashTable *starts = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < addresses->len; i++) {
		const struct address_range *function =
			ranges_find(functions, g_array_index(addresses, u64, i));

		if (function)
			g_hash_table_add(starts, GSIZE_TO_POINTER(function->start));
	}
	add_neighbours(functions, elf_file_entry(file), starts);
	return starts;
}

void eh_frame_excerpt(const struct elf_file *file, const GArray *addresses, GByteArray *excerpt)
{
	g_autoptr(GHashTable) wanted = function_starts(file, addresses);
	g_autoptr(GHashTable) headers = g_hash_table_new(NULL, NULL);
	GElf_Shdr section;
	const Elf_Data *data = elf_file_section(file, ".eh_frame", &section);
	struct cutter cutter = { data ? data->d_buf : NULL, excerpt, headers };
	struct entry entry;

	for (size_t at = 0; data && at + sizeof(entry) <= data->d_size;
	     at += sizeof(entry.length) + entry.length) {
		memcpy(&entry, cutter.section + at, sizeof(entry));

		u64 function = section.sh_addr + at + offsetof(struct entry, to_function) +
			       entry.to_function;

		if (entry.length && entry.to_header &&
		    g_hash_table_remove(wanted, GSIZE_TO_POINTER(function)))
			copy_function(&cutter, at, entry, function);
	}
	if (g_hash_table_size(wanted))
		g_error("an .eh_frame does not give its functions as 32-bit distances");
}
