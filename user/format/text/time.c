/* The value over time, as a bar for each step, and what grew most in each peak. */
#include <math.h>

#include "analysis/peaks.h"
#include "format/table.h"
#include "profile/periods.h"

enum {
	DEFAULT_ROWS = 30,
	BAR_WIDTH = 40,
	NS_PER_SECOND = 1000000000,
};

struct chart {
	const struct view *view;
	/* The steps that are drawn, and the finer ones in which peaks are looked for. */
	const struct history *rows, *fine;
	const GArray *peaks;
	FILE *out;
};

/* In local time, with as many decimals as the steps need. */
static char *spell_moment(const struct history *history, int64_t moment_ns, const char *format)
{
	bool is_fine = history->step_ns < 2 * (int64_t)NS_PER_SECOND;
	int64_t ms = add_times(moment_ns, is_fine ? 0 : NS_PER_SECOND / 2) / 1000000;
	g_autoptr(GDateTime) moment = g_date_time_new_from_unix_local(ms / 1000);
	g_autofree char *text = g_date_time_format(moment, format);

	return is_fine ? g_strdup_printf("%s.%03d", text, (int)(ms % 1000))
		       : g_steal_pointer(&text);
}

static const char *row_format(const struct history *history)
{
	return (double)history->step_ns * history->steps->len > 86400.0 * NS_PER_SECOND ? "%m-%d %T"
											: "%T";
}

static char *spell_rate(const struct view *view, double rate)
{
	const struct profile *profile = view->profile;
	double value_ns = (double)profile_value_ns(profile, view->value_index);

	if (value_ns > 0)
		return g_strdup_printf("%.1f%%", 100 * rate * value_ns / NS_PER_SECOND);
	return g_strconcat(quantity_of(profile, view->value_index, rate).text,
			   value_is_level(profile, view->value_index) ? "" : "/s", NULL);
}

static void write_heading(const struct chart *chart)
{
	const struct view *view = chart->view;
	g_autofree char *start = spell_moment(chart->rows, chart->rows->start_ns, "%F %T");

	table_heading_of(view, view->total, view->unfiltered_total, chart->out);
	fprintf(chart->out, ", from %s in steps of %s", start,
		quantity_of_time((double)chart->rows->step_ns).text);
	if (profile_value_ns(view->profile, view->value_index))
		fprintf(chart->out, "; 100%% is one %s",
			g_str_equal(view->profile->event, "cpu") ? "CPU" : "thread");
	fputs("\n\n", chart->out);
}

static int64_t middle(const struct history_step *step)
{
	return step->start_ns + (step->end_ns - step->start_ns) / 2;
}

static void write_step(const struct chart *chart, const struct history_step *step, double highest)
{
	double rate = step_rate(chart->view, step);
	g_autofree char *start = spell_moment(chart->rows, step->start_ns, row_format(chart->rows));
	g_autofree char *amount =
		step->periods ? spell_rate(chart->view, rate) : g_strdup("no data");
	long length = highest > 0 ? lround(BAR_WIDTH * rate / highest) : 0;

	fprintf(chart->out, "%s %10s%s", start, amount, length ? "  " : "");
	for (long i = 0; i < length; i++)
		fputs("█", chart->out);
	for (guint i = 0; step->periods && i < chart->peaks->len; i++) {
		const struct peak *peak = &g_array_index(chart->peaks, struct peak, i);

		if (middle(history_step(chart->fine, peak->first)) < step->end_ns &&
		    middle(history_step(chart->fine, peak->last)) >= step->start_ns)
			fprintf(chart->out, "  peak %u", i + 1);
	}
	fputc('\n', chart->out);
}

/* With the zone, so that it means the same on another machine. */
static void write_span(const struct chart *chart, const char *option, guint first, guint last)
{
	int64_t ends[] = { history_step(chart->fine, first)->start_ns,
			   history_step(chart->fine, last)->end_ns };

	fprintf(chart->out, " \\\n    %s ", option);
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		g_autofree char *moment = spell_moment(chart->fine, ends[i], "%FT%T");
		g_autoptr(GDateTime) local =
			g_date_time_new_from_unix_local(ends[i] / NS_PER_SECOND);
		g_autofree char *zone =
			g_date_time_format(local, g_date_time_get_utc_offset(local) ? "%:z" : "Z");

		fprintf(chart->out, "%s%s%s", i ? ".." : "", moment, zone);
	}
}

static void write_peak(const struct chart *chart, guint index, double usual_rate,
		       char *const *processes)
{
	const struct view *view = chart->view;
	const struct peak *peak = &g_array_index(chart->peaks, struct peak, index);
	g_autofree char *start =
		spell_moment(chart->fine, history_step(chart->fine, peak->first)->start_ns,
			     row_format(chart->fine));
	g_autofree char *end =
		spell_moment(chart->fine, history_step(chart->fine, peak->last)->end_ns,
			     row_format(chart->fine));
	g_autofree char *rate = spell_rate(view, peak->rate), *usual = spell_rate(view, usual_rate);

	fprintf(chart->out, "\nPeak %u, from %s to %s: %s, where %s is usual.\n", index + 1, start,
		end, rate, usual);
	if (peak->has_culprit) {
		g_autofree char *from = spell_rate(view, peak->culprit_usual_rate),
				*to = spell_rate(view, peak->culprit_rate);

		fprintf(chart->out, "%s%s%s grew most, from %s to %s.\n",
			view_label(view, peak->culprit)->text, processes ? " in " : "",
			processes ? processes[peak->culprit] : "", from, to);
	}
	if (!peak->has_calm || !view->options.source)
		return;
	fprintf(chart->out, "  wholestack diff %s -f top", view->options.source_at_any_time);
	write_span(chart, "--before-span", peak->calm_first, peak->calm_last);
	write_span(chart, "--after-span", peak->first, peak->last);
	fputc('\n', chart->out);
}

static bool write_time(const struct view *view, FILE *out, GError **error)
{
	unsigned most_rows = MIN(table_limit(view, DEFAULT_ROWS), MAX_PERIODS);
	g_autoptr(History) rows = history_new(view, view->value_index, most_rows);

	if (!rows)
		return failed(
			error,
			"the profile has no times: give the agent's folder, several recordings, or one made with --timeline");

	/* A timeline has too few samples for finer steps. */
	g_autoptr(History) fine =
		history_new(view, view->value_index, rows->has_periods ? MAX_PERIODS : most_rows);
	double usual_rate, highest = 0;
	g_autoptr(GArray) peaks = find_peaks(view, fine, &usual_rate);
	g_auto(GStrv) processes = name_processes(view);
	struct chart chart = { view, rows, fine, peaks, out };

	write_heading(&chart);
	for (guint i = 0; i < rows->steps->len; i++)
		highest = fmax(highest, step_rate(view, history_step(rows, i)));
	for (guint i = 0; i < rows->steps->len; i++)
		write_step(&chart, history_step(rows, i), highest);
	for (guint i = 0; i < peaks->len; i++)
		write_peak(&chart, i, usual_rate, processes);
	if (!peaks->len)
		fputs("\nNo step stands out. --focus RE shows one function's part alone.\n", out);
	return true;
}

const struct format time_format = {
	.name = "time",
	.patterns = { "*.time.txt" },
	.is_table = true,
	.has_stable_names = true,
	.needs_timeline = true,
	.shows_times = true,
	.split = SPLIT_OWN,
	.write = write_time,
};
