#include "trigger/probe/names.h"

#include "elf/symbols.h"

enum {
	MAX_NEAR = 6,
	MAX_COMPARED_BYTES = 256,
};

bool is_event_file(const struct probe_search *search, const struct code_file *file)
{
	const char *wanted = search->event->file;

	if (!wanted || g_str_equal(wanted, file->path))
		return true;
	if (strchr(wanted, '/'))
		return file == catalog_add_path(search->catalog, wanted);
	return g_str_has_prefix(file->name, wanted) && strchr(".-", file->name[strlen(wanted)]);
}

bool for_each_function(const struct code_file *file, struct elf_file *elf, bool demangles,
		       bool (*take)(void *context, const struct named_function *function),
		       void *context)
{
	g_autoptr(ElfFile) debug = file->debug_fd < 0 ? NULL : elf_file_open(file->debug_fd, NULL);
	const GArray *tables[] = { elf_file_symbols(elf), debug ? elf_file_symbols(debug) : NULL,
				   NULL };

	for (const GArray **table = tables; *table; table++) {
		for (guint i = 0; i < (*table)->len; i++) {
			const struct elf_symbol *symbol =
				&g_array_index(*table, struct elf_symbol, i);

			if ((symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC) ||
			    strstr(symbol->name, ".cold"))
				continue;

			g_autofree char *bare = g_strndup(symbol->name, strcspn(symbol->name, "@"));
			g_autofree char *plain = demangles ? demangle(bare) : NULL;

			if (!take(context,
				  &(struct named_function){ symbol, *table, plain ?: bare }))
				return false;
		}
	}
	return true;
}

/* Levenshtein's. */
static guint edit_distance(const char *a, const char *b)
{
	guint row[MAX_COMPARED_BYTES + 1], length = strnlen(b, MAX_COMPARED_BYTES);

	for (guint j = 0; j <= length; j++)
		row[j] = j;
	for (guint i = 0; i < MAX_COMPARED_BYTES && a[i]; i++) {
		guint diagonal = row[0]++;

		for (guint j = 1; j <= length; j++) {
			guint replaced =
				diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

struct candidate {
	guint distance;
	const char *name;
};

static gint by_distance(gconstpointer first, gconstpointer second)
{
	const struct candidate *a = first, *b = second;

	return (int)a->distance - (int)b->distance ?: strcmp(a->name, b->name);
}

char *near_names(const char *wanted, const GPtrArray *names)
{
	g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	g_autoptr(GString) list = g_string_new(NULL);
	const char *previous = "";

	for (guint i = 0; i < names->len; i++) {
		struct candidate name = { edit_distance(wanted, names->pdata[i]), names->pdata[i] };

		if (name.distance <= 1 + strlen(wanted) / 5 || strstr(name.name, wanted))
			g_array_append_val(near, name);
	}
	g_array_sort(near, by_distance);
	for (guint i = 0, listed = 0; i < near->len && listed < MAX_NEAR; i++) {
		const char *name = g_array_index(near, struct candidate, i).name;

		if (!g_str_equal(name, previous))
			g_string_append_printf(list, "%s%s", listed++ ? ", " : "", name);
		previous = name;
	}
	return list->len ? g_strdup(list->str) : NULL;
}
