/* docs/reading.md explains the method. */
#include "view/diff.h"

#include <math.h>

#include "profile/merge.h"
#include "view/weights.h"

/* The chance that sampling noise alone gets any function of a diff flagged. */
#define FALSE_ALARM 0.001
/* A function has a say in the scale from this share of the samples. */
#define VOTING_SHARE 0.01

/* Fewer observations than this cannot show a change, so they do not count as a test. */
enum {
	FEWEST_OBSERVATIONS = 10
};

/* Numbers of independent observations, which is what noise depends on. */
struct counts {
	double before, after;
};

struct judge {
	/* Observations for each unit of value. */
	struct counts per_value;
	/* After over before in observations: for equal work, and as the median function has it. */
	double equal_work, typical;
	/* The own observations of the functions that agree with the typical ratio. */
	struct counts steady;
	bool absolute;
	double threshold;
};

static double g_term(double observed, double expected)
{
	return observed > 0 ? 2 * observed * log(observed / expected) : 0;
}

/*
 * The two-sided p-value of a G-test with Yates's correction: that these counts have the ratio of
 * the reference counts, or, without any, exactly the given ratio.
 */
static double chance(struct counts own, const struct counts *reference, double ratio)
{
	double sum = own.before + own.after;
	double others = reference ? reference->before + reference->after : 0;

	if (sum <= 0 || (reference && others <= 0))
		return 1;

	double share =
		reference ? (own.after + reference->after) / (sum + others) : ratio / (1 + ratio);
	double excess = own.after - sum * share;
	double shift = copysign(fmin(fabs(excess), 0.5), excess);
	double g = g_term(own.after - shift, sum * share) +
		   g_term(own.before + shift, sum * (1 - share));

	if (reference)
		g += g_term(reference->after + shift, others * share) +
		     g_term(reference->before - shift, others * (1 - share));
	return erfc(sqrt(fmax(g, 0) / 2));
}

static struct counts observed(const struct judge *judge, const int64_t *values)
{
	return (struct counts){ (double)values[BEFORE] * judge->per_value.before,
				(double)values[AFTER] * judge->per_value.after };
}

/* A value that is no count is taken to come in equal parts: one for each count, or each stack. */
static double observations_per_value(const struct profile *profile, unsigned index)
{
	double total = (double)profile_total(profile, index), count = profile->samples->len;

	if (g_str_equal(profile->value_types[index].unit, "count") || total == 0)
		return 1;
	for (unsigned i = profile->value_count; i-- > 0;)
		if (g_str_equal(profile->value_types[i].unit, "count") && profile_total(profile, i))
			count = (double)profile_total(profile, i);
	return count / total;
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
static void judge_change(const struct judge *judge, const struct counts *reference, double scale,
			 struct change *change)
{
	double before = (double)change->values[BEFORE], after = (double)change->values[AFTER];

	change->growth = before > 0 ? after / (before * scale) - 1 : after > 0 ? INFINITY : 0;
	if (chance(observed(judge, change->values), reference, judge->typical) < judge->threshold)
		change->verdict = change->growth > 0 ? GREW : SHRANK;
}

static void judge_functions(struct diff *diff, struct judge *judge)
{
	double to_values = judge->per_value.before / judge->per_value.after;

	calibrate(diff, judge);

	/* No function is steady when, say, the only two moved apart. The typical ratio then stands.
	 */
	bool by_others = !judge->absolute && judge->steady.before > 0 && judge->steady.after > 0;

	diff->scale = to_values *
		      (by_others ? judge->steady.after / judge->steady.before : judge->typical);
	diff->rescaled = by_others && chance(judge->steady, NULL, judge->equal_work) < FALSE_ALARM;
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
		judge_change(judge, by_others ? &others : NULL, scale, &function->self);
		judge_change(judge, by_others ? &others : NULL, scale, &function->total);
	}
}

static void view_both(struct diff *diff, const struct profile *const *sides, int index,
		      const struct view_options *options)
{
	const struct value_type *type = &sides[BEFORE]->value_types[index];
	struct view_options own = *options;

	diff->both = profile_new(sides[BEFORE]->event, (struct value_type[]){ *type, *type }, 2);
	profile_add_samples(diff->both, sides[BEFORE], (int[]){ index, -1 });
	profile_add_samples(diff->both, sides[AFTER], (int[]){ -1, index });
	own.split = SPLIT_VALUES;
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

struct diff *diff_new(const struct profile *before, const struct profile *after,
		      const struct view_options *options, bool absolute, GError **error)
{
	if (!profiles_comparable(before, after, error) ||
	    !view_options_check(options, before, error))
		return NULL;

	g_autoptr(Diff) diff = g_new0(struct diff, 1);
	int index = options->value ? profile_find_value(before, options->value) : 0;
	double before_ns = (double)profile_value_ns(before, index),
	       after_ns = (double)profile_value_ns(after, index);
	struct judge judge = {
		.per_value = { observations_per_value(before, index),
			       observations_per_value(after, index) },
		.absolute = absolute,
	};

	view_both(diff, (const struct profile *[]){ before, after }, index, options);
	if (!diff->totals[BEFORE] || !diff->totals[AFTER]) {
		(void)failed(error, "the %s has no samples in this view",
			     diff->totals[BEFORE] ? "second" : "first");
		return NULL;
	}
	judge.equal_work = (before_ns > 0 && after_ns > 0 ? before_ns / after_ns : 1) *
			   judge.per_value.after / judge.per_value.before;
	judge_functions(diff, &judge);
	return g_steal_pointer(&diff);
}

void diff_free(struct diff *diff)
{
	view_free(diff->view);
	profile_free(diff->both);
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
