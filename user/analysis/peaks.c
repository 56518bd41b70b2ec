#include "analysis/peaks.h"

#include <math.h>

#include "diff/culprit.h"
#include "profile/merge.h"
#include "profile/quantity.h"

enum {
	MAX_PEAKS = 3
};

/* A step is high from this many times the usual rate, and this many standard deviations above. */
#define LEAST_RISE 1.5
#define LEAST_DEVIATIONS 4
/* Beside the highest, a rise of less than this part of it is the usual unevenness. */
#define LEAST_PART_OF_HIGHEST 0.2

struct search {
	const struct view *view;
	const struct history *history;
	double usual;
	/* Observations for each unit of value. */
	double per_value;
	bool *is_high;
};

/* What a step's total is divided by. */
static double extent(const struct view *view, const struct history_step *step)
{
	return value_is_level(view->profile, view->value_index) ? step->periods
								: (double)step->recorded_ns / 1e9;
}

double step_rate(const struct view *view, const struct history_step *step)
{
	return extent(view, step) > 0 ? step->total / extent(view, step) : 0;
}

static gint ascending(gconstpointer left, gconstpointer right)
{
	return ORDER(*(const double *)left, *(const double *)right);
}

/* The usual rate is below the median, so that a rise which lasts half the time is still one. */
static void mark_high_steps(struct search *search)
{
	const GArray *steps = search->history->steps;
	g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(double));

	for (guint i = 0; i < steps->len; i++)
		if (history_step(search->history, i)->periods)
			g_array_append_vals(
				rates,
				&(double){
					step_rate(search->view, history_step(search->history, i)) },
				1);
	g_array_sort(rates, ascending);
	search->usual = g_array_index(rates, double, (rates->len - 1) / 3);

	double highest = g_array_index(rates, double, rates->len - 1);
	double least = fmax(search->usual * LEAST_RISE,
			    search->usual + LEAST_PART_OF_HIGHEST * (highest - search->usual));

	for (guint i = 0; i < steps->len; i++) {
		const struct history_step *step = history_step(search->history, i);
		double expected = search->usual * extent(search->view, step) * search->per_value;

		search->is_high[i] = step_rate(search->view, step) > least &&
				     step->total * search->per_value >
					     expected + LEAST_DEVIATIONS * sqrt(expected + 1);
	}
}

/* Adds the step to one side of the rows, and returns its extent. */
static double add_step(const struct search *search, guint index, struct counts *rows)
{
	const struct history_step *step = history_step(search->history, index);

	for (guint i = 0; i < step->entries->len; i++) {
		const struct history_entry *entry =
			&g_array_index(step->entries, struct history_entry, i);

		*(search->is_high[index] ? &rows[entry->row].after : &rows[entry->row].before) +=
			entry->value * search->per_value;
	}
	return extent(search->view, step);
}

static void explain(const struct search *search, struct peak *peak)
{
	const struct view *view = search->view;
	g_autofree struct counts *rows = g_new0(struct counts, view->rows->len + 1);
	struct counts extents = { 0 };
	struct culprit culprit;

	for (guint i = 0; i < search->history->steps->len; i++) {
		if (!search->is_high[i])
			extents.before += add_step(search, i, rows);
		else if (i >= peak->first && i <= peak->last)
			extents.after += add_step(search, i, rows);
	}
	peak->has_culprit =
		extents.before > 0 &&
		find_main_culprit(view, rows, extents.after / extents.before, NULL, &culprit);
	if (!peak->has_culprit)
		return;
	peak->culprit = culprit.label;
	peak->culprit_rate = culprit.total.after / search->per_value / extents.after;
	peak->culprit_usual_rate = culprit.total.before / search->per_value / extents.before;
}

static bool is_calm(const struct search *search, guint index)
{
	return index < search->history->steps->len && !search->is_high[index] &&
	       history_step(search->history, index)->periods;
}

static void find_calm(const struct search *search, struct peak *peak)
{
	guint before = 0, after = 0;

	while (before < peak->first && is_calm(search, peak->first - before - 1))
		before++;
	while (is_calm(search, peak->last + after + 1))
		after++;
	peak->has_calm = before || after;
	peak->calm_first = before >= after ? peak->first - before : peak->last + 1;
	peak->calm_last = before >= after ? peak->first - 1 : peak->last + after;
}

static struct peak peak_from(const struct search *search, guint first)
{
	struct peak peak = { first, first };
	double total = 0, extents = 0;

	for (guint i = first; i < search->history->steps->len && search->is_high[i]; i++) {
		peak.last = i;
		total += history_step(search->history, i)->total;
		extents += extent(search->view, history_step(search->history, i));
	}
	peak.rate = total / extents;
	find_calm(search, &peak);
	return peak;
}

static gint largest_first(gconstpointer left, gconstpointer right, gpointer usual)
{
	const struct peak *a = left, *b = right;

	return ORDER((b->rate - *(double *)usual) * (b->last - b->first + 1),
		     (a->rate - *(double *)usual) * (a->last - a->first + 1));
}

static gint earliest_first(gconstpointer left, gconstpointer right)
{
	return ORDER(((const struct peak *)left)->first, ((const struct peak *)right)->first);
}

GArray *find_peaks(const struct view *view, const struct history *history, double *usual_rate)
{
	const struct profile *profile = view->profile;
	g_autofree bool *is_high = g_new0(bool, history->steps->len);
	struct search search = { view, history, .is_high = is_high,
				 .per_value = profile_observations(profile, view->value_index) /
					      (double)MAX(profile_total(profile, view->value_index),
							  1) };
	GArray *peaks = g_array_new(FALSE, FALSE, sizeof(struct peak));

	mark_high_steps(&search);
	for (guint i = 0; i < history->steps->len; i++) {
		if (!is_high[i] || (i && is_high[i - 1]))
			continue;

		struct peak peak = peak_from(&search, i);

		g_array_append_val(peaks, peak);
	}
	g_array_sort_with_data(peaks, largest_first, &search.usual);
	g_array_sort(g_array_set_size(peaks, MIN(peaks->len, MAX_PEAKS)), earliest_first);
	for (guint i = 0; i < peaks->len; i++)
		explain(&search, &g_array_index(peaks, struct peak, i));
	*usual_rate = search.usual;
	return peaks;
}
