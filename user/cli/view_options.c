#include "cli/view_options.h"

#include <string.h>

#include "base/failure.h"
#include "cli/options.h"
#include "profile/requests.h"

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

static gboolean parse_own_match(const char *option, const char *value, gpointer data,
				GError **error)
{
	struct view_options *options = data;

	options->own = true;
	return parse_pattern(option, value, &options->own_match, error);
}

static gboolean parse_request(const char *option, const char *value, gpointer data, GError **error)
{
	return parse_pattern(option, value, &((struct view_options *)data)->request, error);
}

static gboolean parse_slowest(const char *option, const char *value, gpointer data, GError **error)
{
	guint64 count;

	if (!g_ascii_string_to_unsigned(value, 10, 1, SLOWEST_KEPT, &count, NULL))
		return misused(error, "%s takes a number from 1 to %d, not '%s'", option,
			       SLOWEST_KEPT, value);
	((struct view_options *)data)->slowest = count;
	return true;
}

static gboolean parse_sort(const char *option, const char *value, gpointer data, GError **error)
{
	struct view_options *options = data;

	options->sort = g_str_equal(value, "self")    ? SORT_SELF
			: g_str_equal(value, "total") ? SORT_TOTAL
						      : SORT_DEFAULT;
	return options->sort || misused(error, "%s takes self or total, not '%s'", option, value);
}

static void renaming_clear(gpointer data)
{
	struct renaming *renaming = data;

	g_regex_unref(renaming->pattern);
	g_free(renaming->replacement);
}

/* The pattern ends at the first = that is neither escaped nor part of a look-around. */
static gboolean parse_renaming(const char *option, const char *value, gpointer data, GError **error)
{
	struct view_options *options = data;
	g_autoptr(GRegex) syntax =
		g_regex_new("^((?:\\\\.|\\(\\?<?=|[^=])++)=", G_REGEX_DOTALL, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GError) cause = NULL;
	struct renaming renaming = { 0 };

	if (!g_regex_match(syntax, value, 0, &match))
		return misused(error, "%s takes RE=TEXT, such as '_[0-9]+$=', not '%s'", option,
			       value);

	g_autofree char *pattern = g_match_info_fetch(match, 1);
	const char *replacement = value + strlen(pattern) + 1;

	if (!g_regex_check_replacement(replacement, NULL, &cause))
		return misused(error, "%s: %s", option, cause->message);
	if (!parse_pattern(option, pattern, &renaming.pattern, error))
		return false;
	if (!options->renamings) {
		options->renamings = g_array_new(FALSE, FALSE, sizeof(renaming));
		g_array_set_clear_func(options->renamings, renaming_clear);
	}
	renaming.replacement = g_strdup(replacement);
	g_array_append_val(options->renamings, renaming);
	return true;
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
		{ "own", 0, 0, G_OPTION_ARG_NONE, &options->own,
		  "Show only the application's own frames; a library's share goes to its caller",
		  NULL },
		{ "own-match", 0, 0, G_OPTION_ARG_CALLBACK, parse_own_match,
		  "As --own, for the frames whose path or name matches; may be repeated", "RE" },
		{ "requests", 0, 0, G_OPTION_ARG_NONE, &options->requests,
		  "Follow HTTP and FastCGI requests, and add a frame for each endpoint", NULL },
		{ "request", 0, 0, G_OPTION_ARG_CALLBACK, parse_request,
		  "Keep only the stacks of requests whose name matches; may be repeated", "RE" },
		{ "slowest", 0, 0, G_OPTION_ARG_CALLBACK, parse_slowest,
		  "Keep only the stacks of the N slowest requests", "N" },
		{ "rename", 0, 0, G_OPTION_ARG_CALLBACK, parse_renaming,
		  "Rewrite names before they are merged or compared; may be repeated", "RE=TEXT" },
		{ "sort", 0, 0, G_OPTION_ARG_CALLBACK, parse_sort,
		  "Order of a table: self or total", "ORDER" },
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
