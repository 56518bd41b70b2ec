#include "cli/inputs.h"

#include <string.h>

#include "agent/folder.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/request_options.h"
#include "format/read.h"
#include "profile/labels.h"
#include "profile/merge.h"
#include "profile/periods.h"
#include "profile/quantity.h"
#include "view/select.h"

struct merger {
	const struct input_filter *filter;
	struct profile *merged;
	char *first_path;
	unsigned unread;
};

static bool is_in_range(const struct input_filter *filter, int64_t start_ns, int64_t duration_ns)
{
	struct span span = filter->span;

	if (filter->goes_by_middle) {
		start_ns = add_times(start_ns, duration_ns / 2);
		duration_ns = 1;
	}
	return (!span.until_ns || start_ns < span.until_ns) &&
	       (!span.since_ns || duration_ns > span.since_ns - start_ns);
}

static bool is_cut_by(struct span span, const struct profile *profile)
{
	return span.since_ns > profile->start_ns ||
	       (span.until_ns && span.until_ns - profile->start_ns < profile->duration_ns);
}

/* Takes the profile, and gives its part in the filter's span, or NULL if there is none. */
static struct profile *take_span(const struct input_filter *filter, struct profile *taken,
				 const char *named_path)
{
	g_autoptr(Profile) profile = taken;
	struct span span = filter->span;

	if (!is_in_range(profile->slices->len ? &(struct input_filter){ span } : filter,
			 profile->start_ns, profile->duration_ns))
		return NULL;
	if (is_cut_by(span, profile) && profile->slices->len)
		return profile_crop(profile, span.since_ns, span.until_ns ?: INT64_MAX);
	if (is_cut_by(span, profile) && named_path)
		say("warning: all %s of %s are read, since it does not say when each sample was taken: record with --timeline",
		    quantity_of_time((double)profile->duration_ns).text, named_path);
	return g_steal_pointer(&profile);
}

static bool has_labels(G_GNUC_UNUSED uint32_t id, struct thread *thread, void *labels)
{
	return thread_has_labels(thread, labels);
}

static struct profile *read_and_warn(const char *path, GError **error)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct profile *profile = profile_read(path, warnings, error);

	for (guint i = 0; i < warnings->len; i++)
		say("%s", (char *)warnings->pdata[i]);
	return profile;
}

/* Takes the profile. */
static bool add_profile(struct merger *merger, struct profile *taken, const char *path,
			bool is_period, GError **error)
{
	const struct input_filter *filter = merger->filter;
	g_autoptr(Profile) profile = taken;

	if (!profile->start_ns && (filter->span.since_ns || filter->span.until_ns))
		return failed(error, "%s does not say when it was recorded: drop %s", path,
			      filter->goes_by_middle ? "the spans" : "--since and --until");
	profile = take_span(filter, profile, is_period ? NULL : path);
	if (!profile)
		return true;
	if (filter->labels) {
		g_autoptr(Profile) all = profile;

		profile = profile_select(all, &(struct selection){ has_labels, filter->labels });
	}
	if (!merger->merged) {
		merger->merged = g_steal_pointer(&profile);
		merger->first_path = g_strdup(path);
		if (filter->keeps_periods)
			profile_keep_periods(merger->merged);
	} else if (!profile_merge(merger->merged, profile, error)) {
		g_prefix_error(error, "cannot merge %s and %s: ", merger->first_path, path);
		return false;
	}
	return true;
}

static bool add_file(struct merger *merger, const char *path, GError **error)
{
	struct profile *profile = read_and_warn(path, error);

	return profile && add_profile(merger, profile, path, false, error);
}

/* A power cut can leave a file empty, cut short, or with another's bytes. */
static struct profile *read_period(const struct period_file *file, GError **error)
{
	if (!file->bytes || !g_file_test(file->path, G_FILE_TEST_IS_REGULAR)) {
		(void)failed(error, "cannot read %s: it is empty, or not a regular file",
			     file->path);
		return NULL;
	}

	g_autoptr(Profile) profile = read_and_warn(file->path, error);

	if (!profile || profile->start_ns)
		return g_steal_pointer(&profile);
	(void)failed(error, "cannot read %s: it is not a profile that the agent wrote", file->path);
	return NULL;
}

static bool add_period(struct merger *merger, const struct period_file *file, GError **error)
{
	g_autoptr(GError) cause = NULL;
	struct profile *profile = read_period(file, &cause);

	if (profile)
		return add_profile(merger, profile, file->path, true, error);
	/* The agent may delete its oldest file at any moment. */
	if (g_file_test(file->path, G_FILE_TEST_EXISTS)) {
		say("warning: a period is left out: %s", cause->message);
		merger->unread++;
	}
	return true;
}

static bool add_folder(struct merger *merger, const char *path, GError **error)
{
	g_autoptr(GPtrArray) files = folder_list(path, error);

	if (!files)
		return false;
	if (!files->len)
		return failed(
			error,
			"the folder %s holds none of the agent's files: name the files to read",
			path);
	for (guint i = 0; i < files->len; i++) {
		const struct period_file *file = files->pdata[i];

		if (is_in_range(merger->filter, file->start_ns, file->duration_ns) &&
		    !add_period(merger, file, error))
			return false;
	}
	return true;
}

struct profile *read_inputs(char *const *paths, int count, const struct input_filter *filter,
			    bool *is_partial, GError **error)
{
	struct merger merger = { filter };
	bool read = true;

	for (int i = 0; read && i < count; i++)
		read = g_file_test(paths[i], G_FILE_TEST_IS_DIR)
			       ? add_folder(&merger, paths[i], error)
			       : add_file(&merger, paths[i], error);
	g_free(merger.first_path);
	*is_partial |= merger.unread > 0;
	if (!read)
		g_clear_pointer(&merger.merged, profile_free);
	else if (!merger.merged && merger.unread)
		(void)failed(error, "none of the periods could be read");
	else if (!merger.merged)
		(void)failed(error, "no profile is from that time: the agent's files have their "
				    "start, in UTC, in their names");
	else if (filter->labels && !merger.merged->samples->len)
		say("no sample has those labels");
	return merger.merged;
}

/* In ISO 8601, with what was left out filled in; NULL if the text is no such thing. */
static char *complete_moment(const char *text)
{
	g_autoptr(GRegex) pattern =
		g_regex_new("^(?=.)(\\d{4}-\\d\\d-\\d\\d)?(?:[T ]?(\\d\\d?):(\\d\\d)"
			    "(:\\d\\d(?:\\.\\d+)?)? ?(Z|[+-][\\d:]+)?)?$",
			    G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(pattern, text, 0, &match))
		return NULL;

	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *today = g_date_time_format(now, "%F");
	const char *defaults[] = { today, "00", "00", ":00", "" };
	const char *before[] = { "", "T", ":", "", "" };
	GString *whole = g_string_new(NULL);

	for (int i = 0; i < (int)G_N_ELEMENTS(defaults); i++) {
		g_autofree char *given = g_match_info_fetch(match, i + 1);
		const char *part = given && *given ? given : defaults[i];

		g_string_append_printf(whole, "%s%s%s", before[i],
				       g_ascii_isdigit(*part) && !part[1] ? "0" : "", part);
	}
	return g_string_free(whole, FALSE);
}

bool parse_moment(const char *option, const char *text, int64_t *moment_ns, GError **error)
{
	g_autofree char *whole = complete_moment(text);
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	g_autoptr(GDateTime) moment = whole ? g_date_time_new_from_iso8601(whole, local) : NULL;
	gint64 ago;

	if (moment && g_date_time_to_unix(moment) > 0 && g_date_time_get_year(moment) <= LAST_YEAR)
		*moment_ns = epoch_ns(moment);
	else if (parse_duration(option, text, &ago, NULL))
		*moment_ns = MAX(g_get_real_time() - ago, 1) * 1000;
	else
		return misused(error,
			       "%s takes 15m for that long ago, or a time such as 14:30 or "
			       "2026-01-31T14:30:00Z, not '%s'",
			       option, text);
	return true;
}

bool parse_span(const char *option, const char *text, struct span *span, GError **error)
{
	g_auto(GStrv) ends = g_strsplit(text, "..", 0);

	if (g_strv_length(ends) != 2 || (!*ends[0] && !*ends[1]))
		return misused(error,
			       "%s takes FROM..TO, such as 14:30..14:35 or 15m..10m, not '%s'",
			       option, text);
	if ((*ends[0] && !parse_moment(option, ends[0], &span->since_ns, error)) ||
	    (*ends[1] && !parse_moment(option, ends[1], &span->until_ns, error)))
		return false;
	return !span->until_ns || span->since_ns < span->until_ns ||
	       misused(error, "%s: %s is not before %s", option, ends[0], ends[1]);
}

void add_label_option(GOptionContext *context, char ***labels)
{
	const GOptionEntry entries[] = {
		{ "label", 0, 0, G_OPTION_ARG_STRING_ARRAY, labels,
		  "Keep only samples with this label; may be repeated", "KEY=VALUE" },
		G_OPTION_ENTRY_NULL,
	};

	add_options(context, entries);
}

bool check_labels(char *const *labels, GError **error)
{
	for (char *const *pair = labels; pair && *pair; pair++)
		if (!strchr(*pair, '='))
			return misused(error, "--label takes KEY=VALUE, not '%s'", *pair);
	return true;
}

int count_operands(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (g_str_equal(argv[i], "--")) {
			memmove(argv + i, argv + i + 1, (argc - i - 1) * sizeof(*argv));
			return argc - 2;
		}
	}
	return argc - 1;
}
