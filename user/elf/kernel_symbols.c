#include "elf/kernel_symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* kallsyms has no sizes. This keeps code that it does not list from taking a far symbol's name. */
enum {
	MAX_FUNCTION_BYTES = 1 << 16
};

struct kernel_function {
	struct address_range range;
	const char *name;
};

struct kernel_symbols {
	GArray *functions;
	GStringChunk *names;
};

/* ADDRESS TYPE NAME, and a tab and the module if it is in one. */
static void add_line(struct kernel_symbols *symbols, const char *line)
{
	char *rest;
	u64 address = strtoull(line, &rest, 16);

	if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]))
		return;

	const char *name = rest + 3;
	struct kernel_function function = {
		{ address, address + MAX_FUNCTION_BYTES },
		g_string_chunk_insert_len(symbols->names, name, (gssize)strcspn(name, "\t\n")),
	};

	g_array_append_val(symbols->functions, function);
}

struct kernel_symbols *kernel_symbols_read(void)
{
	struct kernel_symbols *symbols = g_new(struct kernel_symbols, 1);
	FILE *file = fopen("/proc/kallsyms", "re");
	g_autofree char *line = NULL;
	size_t size = 0;

	symbols->functions = g_array_new(FALSE, FALSE, sizeof(struct kernel_function));
	symbols->names = g_string_chunk_new(1 << 16);
	if (!file)
		return symbols;
	while (getline(&line, &size, file) > 0)
		add_line(symbols, line);
	fclose(file);
	ranges_sort(symbols->functions);
	return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	g_array_unref(symbols->functions);
	g_string_chunk_free(symbols->names);
	g_free(symbols);
}

const char *kernel_symbols_find(const struct kernel_symbols *symbols, u64 address)
{
	const struct kernel_function *function = ranges_find(symbols->functions, address);

	return function ? function->name : NULL;
}
