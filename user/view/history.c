#include "view/history.h"

#include <math.h>

#include "profile/periods.h"
#include "profile/timeline.h"

static bool has_periods(const struct profile *profile)
{
	for (guint i = 0; profile->periods && i < profile->periods->len; i++)
		if (!g_array_index(profile->periods, struct period, i).start_ns)
			return false;
	return profile->periods && profile->periods->len > 1;
}

bool profile_has_times(const struct profile *profile)
{
	return has_periods(profile) || profile->slices->len;
}

static void step_clear(gpointer step)
{
	g_array_unref(((struct history_step *)step)->entries);
}

static void lay_out(struct history *history, int64_t start_ns, int64_t step_ns, guint count)
{
	history->start_ns = start_ns;
	history->step_ns = step_ns;
	history->steps = g_array_sized_new(FALSE, FALSE, sizeof(struct history_step), count);
	g_array_set_clear_func(history->steps, step_clear);
	for (guint i = 0; i < count; i++) {
		struct history_step step = { start_ns, add_times(start_ns, step_ns),
					     .entries = g_array_new(FALSE, FALSE,
								    sizeof(struct history_entry)) };

		g_array_append_val(history->steps, step);
		start_ns = step.end_ns;
	}
}

static struct history_step *step_at(const struct history *history, int64_t moment_ns)
{
	return &g_array_index(
		history->steps, struct history_step,
		MIN((moment_ns - history->start_ns) / history->step_ns, history->steps->len - 1));
}

static void add_entry(struct history_step *step, const struct view_row *row, double value)
{
	if (!row || value <= 0)
		return;
	g_array_append_vals(step->entries, &(struct history_entry){ row->index, value }, 1);
	step->total += value;
}

/* The least of 1, 2, 5, 10 and so on that is at least this. */
static double round_up(double least)
{
	double power = pow(10, floor(log10(fmax(least, 1))));

	return least <= power       ? power
	       : least <= 2 * power ? 2 * power
	       : least <= 5 * power ? 5 * power
				    : 10 * power;
}

static gint by_time(gconstpointer left, gconstpointer right)
{
	return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

static void lay_out_periods(struct history *history, const GArray *periods, unsigned most_steps)
{
	g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(int64_t));
	int64_t start_ns = INT64_MAX, last_middle_ns = 0;

	for (guint i = 0; i < periods->len; i++) {
		const struct period *period = &g_array_index(periods, struct period, i);
		int64_t length = period->end_ns - period->start_ns;

		start_ns = MIN(start_ns, period->start_ns);
		last_middle_ns = MAX(last_middle_ns, period->start_ns + length / 2);
		g_array_append_val(lengths, length);
	}
	g_array_sort(lengths, by_time);

	int64_t usual_ns = MAX(g_array_index(lengths, int64_t, lengths->len / 2), 1);
	int64_t step_ns = ((last_middle_ns - start_ns) / usual_ns / most_steps + 1) * usual_ns;

	lay_out(history, start_ns, step_ns, (last_middle_ns - start_ns) / step_ns + 1);
}

static void add_period(struct history *history, const struct view *view, unsigned value_index,
		       const struct period *period)
{
	struct history_step *step =
		step_at(history, period->start_ns + (period->end_ns - period->start_ns) / 2);

	step->start_ns = step->periods ? MIN(step->start_ns, period->start_ns) : period->start_ns;
	step->end_ns = step->periods ? MAX(step->end_ns, period->end_ns) : period->end_ns;
	/* The periods of several machines overlap. */
	step->recorded_ns = MIN(add_times(step->recorded_ns, period->recorded_ns),
				step->end_ns - step->start_ns);
	step->periods += period->count;
	for (guint i = 0; i < period->portions->len; i++) {
		const struct portion *portion = &g_array_index(period->portions, struct portion, i);

		add_entry(step, view_row_of_sample(view, portion->sample),
			  (double)portion->values[value_index]);
	}
}

static void lay_out_slices(struct history *history, const GArray *slices, unsigned most_steps)
{
	int64_t start_ns = INT64_MAX, end_ns = 0;

	for (guint i = 0; i < slices->len; i++) {
		const struct slice *slice = &g_array_index(slices, struct slice, i);

		start_ns = MIN(start_ns, slice->start_ns);
		end_ns = MAX(end_ns, slice->start_ns + slice->duration_ns);
	}

	int64_t step_ns = (int64_t)fmin(round_up((double)(end_ns - start_ns) / most_steps),
					PROFILE_MAX_TOTAL);

	lay_out(history, start_ns, step_ns, MAX(end_ns - start_ns - 1, 0) / step_ns + 1);
	for (guint i = 0; i < history->steps->len; i++) {
		struct history_step *step = &g_array_index(history->steps, struct history_step, i);

		step->end_ns = MIN(step->end_ns, end_ns);
		step->recorded_ns = step->end_ns - step->start_ns;
		step->periods = 1;
	}
}

static void add_slices(struct history *history, const struct view *view, unsigned value_index)
{
	const struct profile *profile = view->profile;
	g_autofree double *rates = timeline_rates(profile, value_index);

	for (guint i = 0; i < profile->slices->len; i++) {
		const struct slice *slice = &g_array_index(profile->slices, struct slice, i);
		uint32_t sample = profile_find_sample(profile, slice->thread, slice->stack)->id;
		const struct history_step *last =
			step_at(history, slice->start_ns + slice->duration_ns);

		for (struct history_step *step = step_at(history, slice->start_ns); step <= last;
		     step++)
			add_entry(step, view_row_of_sample(view, sample),
				  rates[sample] * (double)slice_overlap(slice, step->start_ns,
									step->end_ns));
	}
}

struct history *history_new(const struct view *view, unsigned value_index, unsigned most_steps)
{
	const struct profile *profile = view->profile;
	struct history history = { .has_periods = has_periods(profile) };

	if (history.has_periods) {
		lay_out_periods(&history, profile->periods, most_steps);
		for (guint i = 0; i < profile->periods->len; i++)
			add_period(&history, view, value_index,
				   &g_array_index(profile->periods, struct period, i));
	} else if (profile->slices->len) {
		lay_out_slices(&history, profile->slices, most_steps);
		add_slices(&history, view, value_index);
	} else {
		return NULL;
	}
	return g_memdup2(&history, sizeof(history));
}

void history_free(struct history *history)
{
	g_array_unref(history->steps);
	g_free(history);
}
