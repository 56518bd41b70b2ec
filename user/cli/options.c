#include "cli/options.h"

#include <string.h>

#include "cli/command.h"

/* A context does not give its entries back, so a copy is attached to it under this key. */
#define ENTRIES "entries"

struct watch {
	const GArray *entries;
	/* By entry: the value that it was last given. */
	GPtrArray *values;
};

void add_options(GOptionContext *context, const GOptionEntry *entries)
{
	GArray *all = g_dataset_get_data(context, ENTRIES);

	if (!all) {
		all = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
		g_dataset_set_data_full(context, ENTRIES, all, (GDestroyNotify)g_array_unref);
	}
	g_option_context_add_main_entries(context, entries, NULL);
	for (; entries->long_name; entries++)
		g_array_append_vals(all, entries, 1);
}

static bool keeps_only_last(const GOptionEntry *entry)
{
	return entry->arg != G_OPTION_ARG_NONE && entry->arg != G_OPTION_ARG_STRING_ARRAY &&
	       entry->arg != G_OPTION_ARG_FILENAME_ARRAY &&
	       !strstr(entry->description, "may be repeated");
}

static bool is_spelled(const GOptionEntry *entry, const char *option)
{
	return option[1] == '-' ? g_str_equal(option + 2, entry->long_name)
				: option[1] == entry->short_name;
}

static void warn_of_replacement(const GOptionEntry *entry, const char *option, const char *earlier,
				const char *value)
{
	/* A URL may hold a password. */
	if (g_strcmp0(entry->arg_description, "URL") == 0)
		say("warning: %s takes one URL: the last is used", option);
	else
		say("warning: %s takes one value: '%s' replaces '%s'", option, value, earlier);
}

static gboolean see_option(const char *option, const char *value, gpointer data,
			   G_GNUC_UNUSED GError **error)
{
	struct watch *watch = data;

	for (guint i = 0; i < watch->entries->len; i++) {
		const GOptionEntry *entry = &g_array_index(watch->entries, GOptionEntry, i);
		char **earlier = (char **)&watch->values->pdata[i];

		if (!is_spelled(entry, option) || !keeps_only_last(entry))
			continue;
		if (*earlier && !g_str_equal(*earlier, value))
			warn_of_replacement(entry, option, *earlier, value);
		g_free(*earlier);
		*earlier = g_strdup(value);
	}
	return true;
}

/* Parses the arguments once more, with every option leading to see_option. */
static void warn_of_replacements(const GArray *entries, int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
	struct watch watch = { entries, values };
	GOptionGroup *group = g_option_group_new("", "", "", &watch, NULL);

	g_ptr_array_set_size(values, (gint)entries->len);
	for (guint i = 0; i < entries->len; i++) {
		GOptionEntry seen[2] = { g_array_index(entries, GOptionEntry, i) };

		seen->flags = seen->arg == G_OPTION_ARG_NONE ? G_OPTION_FLAG_NO_ARG
							     : G_OPTION_FLAG_FILENAME;
		seen->arg = G_OPTION_ARG_CALLBACK;
		seen->arg_data = see_option;
		g_option_group_add_entries(group, seen);
	}
	g_option_context_set_main_group(context, group);
	g_option_context_parse(context, &argc, &argv, NULL);
}

bool parse_options(GOptionContext *context, int *argc, char ***argv, GError **error)
{
	g_autoptr(GError) cause = NULL;
	const GArray *entries = g_dataset_get_data(context, ENTRIES);
	int given_count = *argc;
	g_autofree char **given = g_memdup2(*argv, (given_count + 1) * sizeof(*given));
	bool parsed = g_option_context_parse(context, argc, argv, &cause);

	if (parsed && entries)
		warn_of_replacements(entries, given_count, given);
	g_dataset_destroy(context);
	return parsed || misused(error, "%s: see '%s --help'", cause->message, g_get_prgname());
}
