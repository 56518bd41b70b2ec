#include "trigger/probe/request_function.h"

#include "elf/calls/sites.h"
#include "trigger/probe/names.h"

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

static void add_function(struct finder *self, const struct named_function *function)
{
	struct probe_argument number = { g_quark_from_string(function->name), ARGUMENT_CONSTANT,
					 .bytes = sizeof(GQuark) };
	g_autoptr(GError) error = NULL;
	guint before = self->points->len;

	if (add_call_sites(self->code, function->symbols, function->symbol, number, self->points,
			   &error))
		return;
	g_array_set_size(self->points, before);
	feedback_note(self->search->feedback, "warning: the calls of %s in %s cannot be timed: %s",
		      function->name, self->file->name, error->message);
}

static bool add_if_wanted(void *context, const struct named_function *function)
{
	struct finder *self = context;

	if (function->symbol->type == STT_FUNC &&
	    g_regex_match(self->whole_name, function->name, 0, NULL) &&
	    g_hash_table_add(self->found, GSIZE_TO_POINTER(function->symbol->address)) &&
	    g_hash_table_size(self->found) <= MAX_FUNCTIONS)
		add_function(self, function);
	return true;
}

void find_request_functions(const struct probe_search *search, const struct code_file *file,
			    struct elf_file *elf, GArray *points)
{
	g_autofree char *anchored =
		g_strdup_printf("^(?:%s)$", g_regex_get_pattern(search->event->requests.function));
	g_autoptr(GRegex) whole_name = g_regex_new(anchored, G_REGEX_RAW, 0, NULL);
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	struct finder self = { search, file, elf, whole_name, points, found };

	/* Such as one that begins with (*UTF), which only the start of a pattern may have. */
	if (!whole_name)
		return;
	for_each_function(file, elf, true, add_if_wanted, &self);
	if (g_hash_table_size(found) <= MAX_FUNCTIONS)
		return;
	g_array_set_size(points, 0);
	feedback_note(
		search->feedback,
		"warning: --request-function matches %u functions in %s, and past %d none is probed: narrow it",
		g_hash_table_size(found), file->name, MAX_FUNCTIONS);
}
