#include "elf/symbols.h"

#include <string.h>

#include "elf/functions.h"
#include "elf/go_functions.h"
#include "elf/trampolines.h"

struct named_range {
	struct address_range range;
	const char *name;
	u8 binding;
};

struct symbols {
	GArray *segments;
	GArray *functions; /* struct address_range */
	GArray *named;     /* struct named_range */
	GArray *trampolines;
	GStringChunk *names;
};

static void collect(GArray *named, struct elf_file *file)
{
	const GArray *all = elf_file_symbols(file);

	for (guint i = 0; i < all->len; i++) {
		const struct elf_symbol *symbol = &g_array_index(all, struct elf_symbol, i);
		struct named_range entry = { { symbol->address, symbol->address + symbol->size },
					     symbol->name,
					     symbol->binding };

		/* $x and $d only mark where code and data begin. */
		if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ||
		    (symbol->type == STT_NOTYPE && *symbol->name != '$'))
			g_array_append_val(named, entry);
	}
}

static void collect_go(GArray *named, const GArray *functions)
{
	for (guint i = 0; i < functions->len; i++) {
		const struct go_function *function =
			&g_array_index(functions, struct go_function, i);

		g_array_append_vals(
			named, &(struct named_range){ function->range, function->name, STB_GLOBAL },
			1);
	}
}

/* Of a function's aliases, the one that people call: read, not __read or __GI___libc_read. */
static bool is_better(const struct named_range *a, const struct named_range *b)
{
	size_t underscores_a = strspn(a->name, "_"), underscores_b = strspn(b->name, "_");

	if (a->range.end != b->range.end)
		return a->range.end > b->range.end;
	if ((a->binding == STB_LOCAL) != (b->binding == STB_LOCAL))
		return b->binding == STB_LOCAL;
	if (underscores_a != underscores_b)
		return underscores_a < underscores_b;
	if ((a->binding == STB_WEAK) != (b->binding == STB_WEAK))
		return b->binding == STB_WEAK;
	return strlen(a->name) < strlen(b->name);
}

/* A symbol with no size, as assembly often has, covers the function that starts there, if any. */
static bool give_size(const struct symbols *symbols, struct named_range *entry)
{
	const struct address_range *function = ranges_find(symbols->functions, entry->range.start);

	if (entry->range.start == entry->range.end && function &&
	    function->start == entry->range.start)
		entry->range.end = function->end;
	return entry->range.start < entry->range.end;
}

static void keep_best(struct symbols *symbols, GArray *candidates)
{
	ranges_sort(candidates);
	for (guint i = 0; i < candidates->len;) {
		struct named_range best = g_array_index(candidates, struct named_range, i);

		for (; i < candidates->len; i++) {
			const struct named_range *alias =
				&g_array_index(candidates, struct named_range, i);

			if (alias->range.start != best.range.start)
				break;
			if (is_better(alias, &best))
				best = *alias;
		}
		if (!give_size(symbols, &best))
			continue;
		/* Less its version: memcpy@@GLIBC_2.14. */
		best.name = g_string_chunk_insert_len(symbols->names, best.name,
						      (gssize)strcspn(best.name, "@"));
		g_array_append_val(symbols->named, best);
	}
}

struct symbols *symbols_new(struct elf_file *file, struct elf_file *debug_file)
{
	struct symbols *symbols = g_new(struct symbols, 1);
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct named_range));

	symbols->names = g_string_chunk_new(1 << 14);
	symbols->named = g_array_new(FALSE, FALSE, sizeof(struct named_range));
	if (file) {
		g_autoptr(GArray) go_functions = go_functions_read(file);

		symbols->segments = g_array_copy((GArray *)elf_file_segments(file));
		symbols->functions = functions_read(file);
		symbols->trampolines = trampolines_find(file, go_functions);
		collect(candidates, file);
		collect_go(candidates, go_functions);
	} else {
		symbols->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
		symbols->functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
		symbols->trampolines = g_array_new(FALSE, FALSE, sizeof(struct trampoline));
	}
	if (debug_file)
		collect(candidates, debug_file);
	keep_best(symbols, candidates);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	g_array_unref(symbols->segments);
	g_array_unref(symbols->functions);
	g_array_unref(symbols->named);
	g_array_unref(symbols->trampolines);
	g_string_chunk_free(symbols->names);
	g_free(symbols);
}

struct native_function symbols_find(const struct symbols *symbols, u64 offset)
{
	u64 address;

	if (!segments_address_of(symbols->segments, offset, &address))
		return (struct native_function){ offset, offset, NULL };

	const struct trampoline *trampoline = ranges_find(symbols->trampolines, address);

	if (trampoline && trampoline->name)
		address = MAX(address, trampoline->range.start + 1);

	const struct named_range *named = ranges_find(symbols->named, address);
	const struct address_range *function = ranges_find(symbols->functions, address);

	if (named)
		return (struct native_function){ address, named->range.start, named->name };
	if (trampoline && trampoline->name)
		return (struct native_function){ address, trampoline->range.start + 1,
						 trampoline->name };
	return (struct native_function){ address, function ? function->start : address, NULL };
}
