#include "cli/view_options.h"

#include "base/failure.h"
#include "cli/options.h"

static const char *const frames_names[] = {
	[VIEW_MIXED] = "mixed",
	[VIEW_ALL] = "all",
	[VIEW_LANGUAGE] = "lang",
	[VIEW_NATIVE] = "native",
};

const char *view_frames_name(enum view_frames frames)
{
	return frames_names[frames];
}

static gboolean parse_frames(const char *option, const char *value, gpointer data, GError **error)
{
	struct view_options *options = data;

	for (size_t i = 0; i < G_N_ELEMENTS(frames_names); i++) {
		if (g_str_equal(value, frames_names[i])) {
			options->frames = i;
			return true;
		}
	}
	return misused(error, "%s takes mixed, all, lang or native, not '%s'", option, value);
}

static gboolean parse_count(const char *option, const char *value, gpointer data, GError **error)
{
	struct view_options *options = data;
	guint64 count;

	if (!g_ascii_string_to_unsigned(value, 10, 1, G_MAXUINT, &count, NULL))
		return misused(error, "%s takes a positive number, not '%s'", option, value);
	*(g_str_equal(option, "--depth") ? &options->depth : &options->limit) = count;
	return true;
}

static gboolean parse_cutoff(const char *option, const char *value, gpointer data, GError **error)
{
	struct view_options *options = data;
	char *end;
	double number = g_ascii_strtod(value, &end);
	bool is_percent = g_str_equal(end, "%");

	options->has_cutoff = true;
	options->cutoff = is_percent ? number / 100 : number;
	if (end != value && (is_percent || !*end) && options->cutoff >= 0 && options->cutoff <= 1)
		return true;
	return misused(error, "%s takes a fraction such as 0.01 or 1%%, not '%s'", option, value);
}

bool parse_pattern(const char *option, const char *text, GRegex **pattern, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GRegex) earlier = *pattern;
	g_autofree char *either =
		earlier ? g_strdup_printf("%s|%s", g_regex_get_pattern(earlier), text) : NULL;

	*pattern = g_regex_new(earlier ? either : text, 0, 0, &cause);
	return *pattern || misused(error, "%s: %s", option, cause->message);
}

static gboolean parse_filter(const char *option, const char *value, gpointer data, GError **error)
{
	struct view_options *options = data;

	return parse_pattern(option, value,
			     g_str_equal(option, "--focus") ? &options->focus : &options->ignore,
			     error);
}

void add_stack_options(GOptionContext *context, struct view_options *options)
{
	const GOptionEntry entries[] = {
		{ "frames", 0, 0, G_OPTION_ARG_CALLBACK, parse_frames,
		  "Frames to show: mixed (default), all, lang or native", "WHICH" },
		{ "depth", 0, 0, G_OPTION_ARG_CALLBACK, parse_count,
		  "Keep N frames of each stack, from the leaf", "N" },
		G_OPTION_ENTRY_NULL,
	};
	/* In the main group, so that --help shows them. Its callbacks get the options. */
	GOptionGroup *group = g_option_group_new("", "", "", options, NULL);

	g_option_context_set_main_group(context, group);
	add_options(context, entries);
}

void add_view_options(GOptionContext *context, struct view_options *options)
{
	const GOptionEntry entries[] = {
		{ "lines", 0, 0, G_OPTION_ARG_NONE, &options->lines,
		  "Add file and line to each frame", NULL },
		{ "threads", 0, 0, G_OPTION_ARG_NONE, &options->threads,
		  "Add a frame for the thread below the process", NULL },
		{ "pids", 0, 0, G_OPTION_ARG_NONE, &options->pids, "Show processes as NAME/PID",
		  NULL },
		{ "focus", 0, 0, G_OPTION_ARG_CALLBACK, parse_filter,
		  "Keep only stacks that hold a matching frame; may be repeated", "RE" },
		{ "ignore", 0, 0, G_OPTION_ARG_CALLBACK, parse_filter,
		  "Drop stacks that hold a matching frame; may be repeated", "RE" },
		{ "value", 0, 0, G_OPTION_ARG_STRING, &options->value,
		  "The value to show, where the event has several", "NAME" },
		{ "cutoff", 0, 0, G_OPTION_ARG_CALLBACK, parse_cutoff,
		  "Smallest share that a table shows, such as 0.01", "FRACTION" },
		{ "limit", 0, 0, G_OPTION_ARG_CALLBACK, parse_count, "Rows to show in a table",
		  "N" },
		G_OPTION_ENTRY_NULL,
	};

	add_stack_options(context, options);
	add_options(context, entries);
}
