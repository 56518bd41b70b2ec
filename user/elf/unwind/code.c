#include "elf/unwind/code.h"

struct code *code_read(const struct elf_file *file, struct address_range range)
{
	size_t size = range.end - range.start;
	struct code *code = g_malloc0(sizeof(*code) + 2 * size);

	code->marks = code->bytes + size;
	code->range.start = range.start;
	code->range.end = range.start + elf_file_read(file, range.start, code->bytes, size);
	return code;
}
