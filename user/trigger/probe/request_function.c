#include "trigger/probe/request_function.h"

#include "elf/calls/sites.h"
#include "elf/symbols.h"

enum {
	/* In one file. */
	MAX_FUNCTIONS = 32
};

struct finder {
	const struct probe_search *search;
	const struct code_file *file;
	struct elf_file *code;
	GRegex *whole_name;
	GArray *points;
	/* The addresses of those that matched. */
	GHashTable *found;
};

static void add_function(struct finder *self, const GArray *symbols,
			 const struct elf_symbol *symbol, const char *name)
{
	struct probe_argument number = { g_quark_from_string(name), ARGUMENT_CONSTANT,
					 .bytes = sizeof(GQuark) };
	g_autoptr(GError) error = NULL;
	guint before = self->points->len;

	if (add_call_sites(self->code, symbols, symbol, number, self->points, &error))
		return;
	g_array_set_size(self->points, before);
	feedback_note(self->search->feedback, "warning: the calls of %s in %s cannot be timed: %s",
		      name, self->file->name, error->message);
}

static void search_symbols(struct finder *self, struct elf_file *elf)
{
	const GArray *symbols = elf ? elf_file_symbols(elf) : NULL;

	for (guint i = 0; symbols && i < symbols->len; i++) {
		const struct elf_symbol *symbol = &g_array_index(symbols, struct elf_symbol, i);

		if (symbol->type != STT_FUNC || strstr(symbol->name, ".cold"))
			continue;

		g_autofree char *bare = g_strndup(symbol->name, strcspn(symbol->name, "@"));
		g_autofree char *name = demangle(bare);

		if (g_regex_match(self->whole_name, name, 0, NULL) &&
		    g_hash_table_add(self->found, GSIZE_TO_POINTER(symbol->address)) &&
		    g_hash_table_size(self->found) <= MAX_FUNCTIONS)
			add_function(self, symbols, symbol, name);
	}
}

void find_request_functions(const struct probe_search *search, const struct code_file *file,
			    struct elf_file *elf, GArray *points)
{
	g_autofree char *anchored =
		g_strdup_printf("^(?:%s)$", g_regex_get_pattern(search->event->requests.function));
	g_autoptr(GRegex) whole_name = g_regex_new(anchored, G_REGEX_RAW, 0, NULL);
	g_autoptr(ElfFile) debug = file->debug_fd < 0 ? NULL : elf_file_open(file->debug_fd, NULL);
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	struct finder self = { search, file, elf, whole_name, points, found };

	/* Such as one that begins with (*UTF), which only the start of a pattern may have. */
	if (!whole_name)
		return;
	search_symbols(&self, elf);
	search_symbols(&self, debug);
	if (g_hash_table_size(found) <= MAX_FUNCTIONS)
		return;
	g_array_set_size(points, 0);
	feedback_note(
		search->feedback,
		"warning: --request-function matches %u functions in %s, and past %d none is probed: narrow it",
		g_hash_table_size(found), file->name, MAX_FUNCTIONS);
}
