/* docs/comparing.md explains the method. */
#include "diff/diff.h"

#include <math.h>

#include "diff/runs.h"
#include "profile/heaps.h"
#include "profile/merge.h"
#include "profile/periods.h"
#include "profile/requests.h"
#include "profile/states.h"
#include "view/lens.h"
#include "view/weights.h"

/* The chance that sampling noise alone gets any function of a diff flagged. */
#define FALSE_ALARM 0.001
/* A function has a say in the scale from this share of the samples. */
#define VOTING_SHARE 0.01

/* Fewer observations than this cannot show a change, so they do not count as a test. */
enum {
	FEWEST_OBSERVATIONS = 10
};

struct judge {
	/* NULL with one a side. */
	struct runs *runs;
	/* Observations for each unit of value. */
	struct counts per_value;
	/* After over before in observations: for equal work, and as the median function has it. */
	double equal_work, typical;
	/* The own observations of the functions that agree with the typical ratio. */
	struct counts steady;
	bool absolute;
	double threshold;
};

static struct counts observed(const struct judge *judge, const int64_t *values)
{
	return (struct counts){ (double)values[BEFORE] * judge->per_value.before,
				(double)values[AFTER] * judge->per_value.after };
}

static int compare_doubles(gconstpointer left, gconstpointer right)
{
	return ORDER(*(const double *)left, *(const double *)right);
}

/* The median of the functions' ratios. Between two middle ones, the nearest to equal work. */
static double typical_ratio(const struct diff *diff, const struct judge *judge)
{
	g_autoptr(GArray) ratios = g_array_new(FALSE, FALSE, sizeof(double));
	struct counts all = observed(judge, diff->totals);

	for (guint i = 0; i < diff->view->labels->len; i++) {
		struct counts own = observed(judge, diff->changes[i].self.values);

		if (own.before >= all.before * VOTING_SHARE &&
		    own.after >= all.after * VOTING_SHARE)
			g_array_append_vals(ratios, &(double){ own.after / own.before }, 1);
	}
	if (!ratios->len)
		return all.after / all.before;
	g_array_sort(ratios, compare_doubles);
	return CLAMP(judge->equal_work, g_array_index(ratios, double, (ratios->len - 1) / 2),
		     g_array_index(ratios, double, ratios->len / 2));
}

static bool is_steady(const struct judge *judge, const struct function_change *function)
{
	return chance(observed(judge, function->self.values), NULL, judge->typical) > FALSE_ALARM;
}

static void calibrate(const struct diff *diff, struct judge *judge)
{
	unsigned tests = 1;

	judge->typical = judge->absolute ? judge->equal_work : typical_ratio(diff, judge);
	for (guint i = 0; i < diff->view->labels->len; i++) {
		const struct function_change *function = &diff->changes[i];
		struct counts own = observed(judge, function->self.values);
		struct counts total = observed(judge, function->total.values);

		tests += own.before + own.after >= FEWEST_OBSERVATIONS;
		tests += total.before + total.after >= FEWEST_OBSERVATIONS;
		if (is_steady(judge, function)) {
			judge->steady.before += own.before;
			judge->steady.after += own.after;
		}
	}
	judge->threshold = FALSE_ALARM / tests;
}

/* Without a reference, the typical ratio is expected. */
static void judge_change(const struct diff *diff, const struct judge *judge,
			 const struct counts *reference, double scale,
			 struct function_change *function, bool is_self)
{
	struct change *change = is_self ? &function->self : &function->total;
	double before = (double)change->values[BEFORE], after = (double)change->values[AFTER];
	struct counts own = observed(judge, change->values);

	change->growth = before > 0 ? after / (before * scale) - 1 : after > 0 ? INFINITY : 0;
	if (chance(own, reference, judge->typical) < judge->threshold &&
	    (!judge->runs ||
	     runs_show_change(judge->runs, function->label, is_self,
			      scale * judge->per_value.after / judge->per_value.before)))
		change->verdict = change->growth > 0 ? GREW : SHRANK;
	change->is_hidden = diff->rescaled && diff->scale > diff->equal_work &&
			    change->verdict != GREW && after > before * diff->equal_work &&
			    chance(own, NULL, judge->equal_work) < judge->threshold;
}

static void judge_functions(struct diff *diff, struct judge *judge)
{
	double to_values = judge->per_value.before / judge->per_value.after;

	calibrate(diff, judge);
	if (judge->runs && !judge->absolute)
		runs_measure_by_share(judge->runs);
	if (judge->runs && judge->absolute)
		judge->typical =
			runs_discount_machine(judge->runs, judge->equal_work, judge->threshold)
				?: judge->equal_work;

	/* No function is steady when, say, the only two moved apart. The typical ratio then stands.
	 */
	bool by_others = !judge->absolute && judge->steady.before > 0 && judge->steady.after > 0;

	diff->scale = to_values *
		      (by_others ? judge->steady.after / judge->steady.before : judge->typical);
	diff->equal_work = to_values * judge->equal_work;
	diff->rescaled = by_others ? chance(judge->steady, NULL, judge->equal_work) < FALSE_ALARM
				   : !judge->absolute && judge->typical != judge->equal_work;
	for (guint i = 0; i < diff->view->labels->len; i++) {
		struct function_change *function = &diff->changes[i];
		struct counts others = judge->steady, own = observed(judge, function->self.values);
		double scale = diff->scale;

		if (by_others && is_steady(judge, function)) {
			others = (struct counts){ others.before - own.before,
						  others.after - own.after };
			if (others.before > 0 && others.after > 0)
				scale = to_values * others.after / others.before;
		}
		judge_change(diff, judge, by_others ? &others : NULL, scale, function, true);
		judge_change(diff, judge, by_others ? &others : NULL, scale, function, false);
	}
}

static void view_both(struct diff *diff, const struct diff_side *sides, int index,
		      const struct view_options *options)
{
	const struct profile *first = sides[BEFORE].runs[0];
	struct view_options own = *options;

	diff->both = profile_new(
		first->event,
		(struct value_type[]){ first->value_types[index], first->value_types[index] }, 2);
	if (sides[BEFORE].count + sides[AFTER].count > 2)
		profile_keep_periods(diff->both);
	for (enum side side = BEFORE; side <= AFTER; side++) {
		diff->runs[side] = sides[side].count;
		diff->value_ns[side] = profile_value_ns(sides[side].runs[0], index);
		for (unsigned i = 0; i < sides[side].count; i++) {
			profile_add_samples(diff->both, sides[side].runs[i],
					    side == BEFORE ? (int[]){ index, -1 }
							   : (int[]){ -1, index });
			diff->duration_ns[side] = add_times(diff->duration_ns[side],
							    sides[side].runs[i]->duration_ns);
		}
	}
	own.split = SPLIT_VALUES | SPLIT_OWN;
	own.stable_names = true;
	own.request = own.request ?: diff->any_request;
	diff->view = view_new(diff->both, &own);
	diff->changes = g_new0(struct function_change, diff->view->labels->len);
	for (enum side side = BEFORE; side <= AFTER; side++) {
		g_autofree struct weight *weights = weigh_labels(diff->view, side);

		for (guint i = 0; i < diff->view->labels->len; i++) {
			diff->changes[i].label = i;
			diff->changes[i].self.values[side] = weights[i].self;
			diff->changes[i].total.values[side] = weights[i].total;
			diff->totals[side] += weights[i].self;
		}
	}
}

static bool check_sides(const struct diff_side *sides, enum diff_mode mode, GError **error)
{
	for (enum side side = BEFORE; side <= AFTER; side++) {
		for (unsigned i = 0; i < sides[side].count; i++) {
			const struct profile *run = sides[side].runs[i];

			if (!profiles_comparable(sides[BEFORE].runs[0], run, error))
				return false;
			if (run->period_ns != sides[side].runs[0]->period_ns)
				return failed(
					error,
					"the runs of one side were recorded at different rates");
			if (mode == DIFF_RATES && !run->duration_ns)
				return failed(error, "a profile does not say how long it took");
		}
	}
	return true;
}

/* The value that a side would have, if it did a unit of work, or ran for a nanosecond, in each run.
 */
static double unit_of_work(const struct diff *diff, enum side side)
{
	double work = diff->mode == DIFF_RATES         ? (double)diff->duration_ns[side]
		      : diff->mode == DIFF_PER_REQUEST ? (double)diff->requests[side]
						       : diff->runs[side];

	return diff->value_ns[BEFORE] && diff->value_ns[AFTER] ? work / (double)diff->value_ns[side]
							       : work;
}

static double side_per_value(const struct diff_side *side, unsigned index)
{
	double observations = 0, total = 0;

	for (unsigned i = 0; i < side->count; i++) {
		observations += profile_observations(side->runs[i], index);
		total += (double)profile_total(side->runs[i], index);
	}
	return total > 0 ? observations / total : 1;
}

static uint64_t count_requests(const struct profile *profile, const struct view_options *options)
{
	g_autoptr(Lens) lens = lens_new(profile, options);
	uint64_t count = 0;

	for (guint i = 0; i < request_entries(profile); i++)
		if (lens_picks_thread(lens, profile_request(profile, i)->thread))
			count += profile_request(profile, i)->count;
	return count;
}

static void pick_mode(struct diff *diff, const struct diff_side *sides, enum diff_mode asked,
		      const struct view_options *options)
{
	bool has_requests = asked != DIFF_ABSOLUTE;

	for (enum side side = BEFORE; side <= AFTER; side++) {
		diff->firsts[side] = sides[side].runs[0];
		diff->requests[side] = count_requests(diff->firsts[side], options);
		has_requests &= sides[side].count == 1 && diff->requests[side];
	}
	/* A heap does not grow with the length of a recording. */
	diff->mode = g_str_equal(diff->firsts[BEFORE]->event, HEAP_EVENT) ? DIFF_ABSOLUTE
		     : has_requests                                       ? DIFF_PER_REQUEST
									  : asked;
	/* Time that is spent waiting for requests is no cost of theirs. */
	if (has_requests && profile_has_states(diff->firsts[BEFORE]))
		diff->any_request = g_regex_new("", 0, 0, NULL);
}

struct diff *diff_new(const struct diff_side sides[2], const struct view_options *options,
		      enum diff_mode mode, GError **error)
{
	const struct profile *first = sides[BEFORE].runs[0];

	if (options->slowest) {
		(void)misused(error,
			      "--slowest is for one profile: pick an endpoint with --request");
		return NULL;
	}
	if (!check_sides(sides, mode, error) || !view_options_check(options, first, error) ||
	    !view_options_check(options, sides[AFTER].runs[0], error))
		return NULL;

	g_autoptr(Diff) diff = g_new0(struct diff, 1);
	int index = options->value ? profile_find_value(first, options->value) : 0;

	pick_mode(diff, sides, mode, options);
	diff->per_value = (struct counts){ side_per_value(&sides[BEFORE], index),
					   side_per_value(&sides[AFTER], index) };
	view_both(diff, sides, index, options);
	if (!diff->totals[BEFORE] || !diff->totals[AFTER]) {
		(void)failed(error, "the %s has no samples in this view",
			     diff->totals[BEFORE] ? "second" : "first");
		return NULL;
	}

	g_autoptr(Runs) runs = runs_new(diff);
	struct judge judge = {
		runs,
		diff->per_value,
		.equal_work = unit_of_work(diff, AFTER) / unit_of_work(diff, BEFORE) *
			      diff->per_value.after / diff->per_value.before,
		.absolute = diff->mode != DIFF_RELATIVE,
	};

	judge_functions(diff, &judge);
	return g_steal_pointer(&diff);
}

void diff_free(struct diff *diff)
{
	view_free(diff->view);
	profile_free(diff->both);
	g_clear_pointer(&diff->any_request, g_regex_unref);
	g_free(diff->changes);
	g_free(diff);
}

bool diff_reaches_cutoff(const struct diff *diff, const struct function_change *function)
{
	for (enum side side = BEFORE; side <= AFTER; side++)
		if (function->total.values[side] &&
		    (double)function->total.values[side] / (double)diff->totals[side] >=
			    diff->view->options.cutoff)
			return true;
	return false;
}
