#include "elf/go_functions.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum {
	/* abi.FuncFlagTopFrame, abi.FuncFlagSPWrite and abi.FuncFlagAsm */
	FLAG_TOP_FRAME = 1,
	FLAG_WRITES_SP = 2,
	FLAG_ASSEMBLY = 4,
	/* moduledata.text */
	MODULE_TEXT = 176,
	MAX_NAME_BYTES = 1 << 14,
};

/* runtime.pcHeader. The last five are offsets from it. */
struct header {
	u32 magic;
	u8 padding[2], quantum, pointer_bytes;
	u64 function_count, file_count;
	/* 0 from Go 1.26 on. */
	u64 text;
	u64 names, units, files, pc_tables, functions;
};

/* runtime.functab. One more follows the last function's, and gives its end. */
struct index_entry {
	u32 start;
	u32 description;
};

/* runtime._func */
struct description {
	u32 start, name, arguments, defer_return, depths, files, lines, data_count, unit;
	union {
		struct {
			u8 id_1_18, flags_1_18;
		};
		struct {
			u32 first_line;
			u8 id, flags;
		};
	};
};

static bool read_at(const Elf_Data *data, u64 offset, void *to, size_t size)
{
	if (!data || offset > data->d_size || size > data->d_size - offset)
		return false;
	memcpy(to, (const u8 *)data->d_buf + offset, size);
	return true;
}

/* NULL unless a string of a likely length starts there. */
static const char *string_at(const Elf_Data *data, u64 offset)
{
	if (offset >= data->d_size)
		return NULL;

	const char *text = (const char *)data->d_buf + offset;

	return memchr(text, 0, MIN(data->d_size - offset, MAX_NAME_BYTES)) ? text : NULL;
}

static bool read_function(const Elf_Data *data, const struct header *header, u64 number,
			  struct go_function *function)
{
	struct index_entry entries[2];
	struct description description;

	if (!read_at(data, header->functions + number * sizeof(*entries), entries,
		     sizeof(entries)) ||
	    !read_at(data, header->functions + entries[0].description, &description,
		     sizeof(description)))
		return false;

	u8 flags = header->magic == MAGIC_1_18 ? description.flags_1_18 : description.flags;
	u64 depths = header->pc_tables + description.depths;
	const u8 *bytes = data->d_buf;

	*function = (struct go_function){
		{ header->text + entries[0].start, header->text + entries[1].start },
		string_at(data, header->names + description.name),
		flags & FLAG_TOP_FRAME,
		flags & FLAG_WRITES_SP,
		flags & FLAG_ASSEMBLY,
		header->quantum,
		/* C and other foreign code in the table has none. */
		bytes + (description.depths ? MIN(depths, data->d_size) : data->d_size),
		bytes + data->d_size,
	};
	return function->name && description.start == entries[0].start &&
	       function->range.start <= function->range.end;
}

/* An external linker merges the table of a position-independent program into this section. */
static const Elf_Data *find_merged_table(const struct elf_file *file, Elf_Data *table)
{
	GElf_Shdr section;
	const Elf_Data *data = elf_file_section(file, ".go.buildinfo", &section)
				       ? elf_file_section(file, ".data.rel.ro", &section)
				       : NULL;
	struct header header;
	struct go_function first;

	for (u64 at = 0; read_at(data, at, &header, sizeof(header)); at += sizeof(u64)) {
		*table = (Elf_Data){ (u8 *)data->d_buf + at, .d_size = data->d_size - at };
		if ((header.magic == MAGIC_1_18 || header.magic == MAGIC_1_20) &&
		    header.pointer_bytes == sizeof(u64) && read_function(table, &header, 0, &first))
			return table;
	}
	return NULL;
}

GArray *go_functions_read(const struct elf_file *file)
{
	GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct go_function));
	GElf_Shdr section;
	Elf_Data merged;
	const Elf_Data *data =
		elf_file_section(file, ".gopclntab", &section)
			?: elf_file_section(file, ".data.rel.ro.gopclntab", &section) ?: find_merged_table(file, &merged);
	struct header header;
	struct go_function function;

	if (!read_at(data, 0, &header, sizeof(header)) ||
	    (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20))
		return functions;
	if (!header.text)
		read_at(elf_file_section(file, ".go.module", &section), MODULE_TEXT, &header.text,
			sizeof(header.text));
	for (u64 i = 0;
	     header.text && i < header.function_count && read_function(data, &header, i, &function);
	     i++)
		g_array_append_val(functions, function);
	return functions;
}

/* 0 at the table's end, which also ends a function's depths. */
static u32 read_varint(const u8 **at, const u8 *end)
{
	u32 value = 0;

	for (u32 shift = 0; *at < end && shift < 32; shift += 7) {
		u8 byte = *(*at)++;

		value |= (u32)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	return 0;
}

/* Pairs of numbers: the change of depth, with its sign in the lowest bit, and a length of code. */
bool go_next_depth(const struct go_function *function, struct go_depth *depth)
{
	if (!depth->next) {
		depth->range.end = function->range.start;
		depth->bytes = -1;
		depth->next = function->depths;
	}

	u32 change = read_varint(&depth->next, function->table_end);
	u64 length = (u64)read_varint(&depth->next, function->table_end) * function->quantum;

	if (!change || !length || depth->range.end >= function->range.end)
		return false;
	depth->bytes += change & 1 ? -(s64)(change / 2) - 1 : change / 2;
	depth->range = (struct address_range){ depth->range.end, depth->range.end + length };
	return true;
}
