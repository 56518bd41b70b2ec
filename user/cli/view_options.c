#include "cli/view_options.h"

#include "failure.h"

static gboolean parse_frames(const char *option, const char *value, gpointer data, GError **error)
{
	static const char *const names[] = {
		[VIEW_MIXED] = "mixed",
		[VIEW_ALL] = "all",
		[VIEW_LANGUAGE] = "lang",
		[VIEW_NATIVE] = "native",
	};
	struct view_options *options = data;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (g_str_equal(value, names[i])) {
			options->frames = i;
			return true;
		}
	}
	return misused(error, "%s takes mixed, all, lang or native, not '%s'", option, value);
}

static gboolean parse_limit(const char *option, const char *value, gpointer data, GError **error)
{
	struct view_options *options = data;
	guint64 limit;

	if (!g_ascii_string_to_unsigned(value, 10, 1, G_MAXUINT, &limit, NULL))
		return misused(error, "%s takes a positive number, not '%s'", option, value);
	options->limit = limit;
	return true;
}

void add_view_options(GOptionContext *context, struct view_options *options)
{
	const GOptionEntry entries[] = {
		{ "frames", 0, 0, G_OPTION_ARG_CALLBACK, parse_frames,
		  "Frames to show: mixed (default), all, lang or native", "WHICH" },
		{ "lines", 0, 0, G_OPTION_ARG_NONE, &options->lines,
		  "Add file and line to each frame", NULL },
		{ "threads", 0, 0, G_OPTION_ARG_NONE, &options->threads,
		  "Add a frame for the thread below the process", NULL },
		{ "pids", 0, 0, G_OPTION_ARG_NONE, &options->pids, "Show processes as NAME/PID",
		  NULL },
		{ "limit", 0, 0, G_OPTION_ARG_CALLBACK, parse_limit, "Rows to show in a table",
		  "N" },
		G_OPTION_ENTRY_NULL,
	};
	/* In the main group, so that --help shows them. Its callbacks get the options. */
	GOptionGroup *group = g_option_group_new("", "", "", options, NULL);

	g_option_group_add_entries(group, entries);
	g_option_context_set_main_group(context, group);
}
