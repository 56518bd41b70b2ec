#include "format/format.h"

#include "base/failure.h"

/* The first whose pattern fits a name is taken: *.hprof.txt comes before *.txt. */
static const struct format *const formats[] = {
	&folded_format,  &pprof_format,   &html_format,      &speedscope_format, &stackprof_format,
	&nytprof_format, &hprof_format,   &callgrind_format, &trace_format,      &threads_format,
	&gc_format,      &summary_format, &time_format,      &requests_format,   &top_format,
	&tree_format,    &callers_format, &source_format,
};

char *format_list(void)
{
	GString *list = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		g_string_append_printf(list, "%s%s", i ? ", " : "", formats[i]->name);
		if (formats[i]->patterns[0])
			g_string_append_printf(list, " (%s)", formats[i]->patterns[0]);
	}
	return g_string_free(list, FALSE);
}

const struct format *format_named(const char *name, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (g_str_equal(formats[i]->name, name))
			return formats[i];

	g_autofree char *list = format_list();

	(void)misused(error, "unknown format '%s': use one of %s", name, list);
	return NULL;
}

const struct format *format_for_path(const char *path, GError **error)
{
	g_autofree char *name = g_path_get_basename(path);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		for (const char *const *pattern = formats[i]->patterns; *pattern; pattern++)
			if (g_pattern_match_simple(*pattern, name))
				return formats[i];

	g_autofree char *list = format_list();

	(void)misused(error, "the name %s picks no format: rename it, or give -f with one of %s",
		      path, list);
	return NULL;
}

bool format_write(const struct format *format, const struct profile *profile,
		  const struct view_options *options, FILE *out, GError **error)
{
	struct view_options own = *options;

	if (format->ignores_view)
		return format->write(&(struct view){ .profile = profile }, out, error);
	if (!view_options_check(options, profile, error))
		return false;
	own.split = format->split;
	own.charges_lines = format->charges_lines;
	own.hides_stubs = format->hides_stubs;
	own.skips_nameless = format->skips_nameless;
	own.stable_names = format->has_stable_names;
	own.requests |= format->shows_requests && profile->requests;
	/* Such a format has its own place for lines, so they stay out of the names. */
	if (own.split & SPLIT_LINES && !format->spells_lines)
		own.lines = false;

	g_autoptr(View) view = (format->needs_no_rows ? view_new_bare : view_new)(profile, &own);

	return format->write(view, out, error);
}
