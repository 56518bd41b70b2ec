#include "diff/runs.h"

#include <math.h>
#include <string.h>

#include "profile/periods.h"

/* For one function that is already beyond sampling noise, which few are. */
#define FALSE_ALARM 0.002
/* Of the greatest movement. A function with this much explains it as well. */
#define AS_TELLING 0.9

enum {
	/* The most changes that are taken out in the search for what did not change. */
	MAX_CHANGES = 6
};

/* In observations. */
struct run {
	enum side side;
	/* By label id. */
	double *self, *total;
	double sum;
	/* What its functions are measured against; 0 for nothing. */
	double reference;
};

struct runs {
	const struct diff *diff;
	struct run *all;
	unsigned count;
};

/* The logarithms of one measure in each run. */
struct spread {
	double sums[2], squares[2], counts[2];
	/* The sum of the variances that sampling alone gives them. */
	double sampling;
};

/* Of a ratio of observations. The divisor may be 0 for none. */
static void spread_add(struct spread *spread, enum side side, double observations, double divisor)
{
	double measure = log((observations + 1) / (divisor + 1));

	spread->sums[side] += measure;
	spread->squares[side] += measure * measure;
	spread->counts[side]++;
	spread->sampling += 1 / (observations + 1) + (divisor > 0 ? 1 / (divisor + 1) : 0);
}

static double spread_count(const struct spread *spread)
{
	return spread->counts[BEFORE] + spread->counts[AFTER];
}

/* Pooled over both sides. */
static double spread_variance(const struct spread *spread)
{
	double deviations = 0;

	for (enum side side = BEFORE; side <= AFTER; side++)
		deviations += spread->squares[side] -
			      spread->sums[side] * spread->sums[side] / spread->counts[side];
	return deviations / (spread_count(spread) - 2);
}

/* Student's t. A few runs may agree by luck, so they are taken to vary by at least `least` more
 * than sampling makes them. */
static double spread_t(const struct spread *spread, double ratio, double least)
{
	double shift = spread->sums[AFTER] / spread->counts[AFTER] -
		       spread->sums[BEFORE] / spread->counts[BEFORE] - log(ratio);
	double variance =
		fmax(spread_variance(spread), least + spread->sampling / spread_count(spread));

	return shift / sqrt(variance * (1 / spread->counts[BEFORE] + 1 / spread->counts[AFTER]));
}

static bool is_beyond_noise(const struct runs *runs, double t)
{
	return t_chance(t, runs->count - 2) < FALSE_ALARM;
}

/* Of the rows that `rows` marks, or of all. */
static void weigh_run(const struct runs *runs, unsigned index, const bool *rows, struct run *run)
{
	const struct view *view = runs->diff->view;
	const GArray *portions =
		g_array_index(runs->diff->both->periods, struct period, index).portions;
	double per_value =
		run->side == BEFORE ? runs->diff->per_value.before : runs->diff->per_value.after;
	g_autofree guint *seen_in = g_new0(guint, view->labels->len);

	memset(run->self, 0, view->labels->len * sizeof(double));
	memset(run->total, 0, view->labels->len * sizeof(double));
	run->sum = 0;
	for (guint i = 0; i < portions->len; i++) {
		const struct portion *portion = &g_array_index(portions, struct portion, i);
		const struct view_row *row = view_row_of_sample(view, portion->sample);
		double observations = (double)portion->values[run->side] * per_value;

		if (!row || (rows && !rows[row->index]))
			continue;
		run->sum += observations;
		run->self[row->stack.frames[row->stack.depth - 1]] += observations;
		for (uint32_t at = 0; at < row->stack.depth; at++) {
			if (seen_in[row->stack.frames[at]] != i + 1)
				run->total[row->stack.frames[at]] += observations;
			seen_in[row->stack.frames[at]] = i + 1;
		}
	}
}

static void weigh_runs(struct runs *runs, const bool *rows)
{
	for (unsigned i = 0; i < runs->count; i++)
		weigh_run(runs, i, rows, &runs->all[i]);
}

struct runs *runs_new(const struct diff *diff)
{
	if (!diff->both->periods)
		return NULL;

	guint labels = diff->view->labels->len;
	struct runs runs = { diff, g_new(struct run, diff->both->periods->len),
			     diff->both->periods->len };

	for (unsigned i = 0; i < runs.count; i++)
		runs.all[i] = (struct run){ i < diff->runs[BEFORE] ? BEFORE : AFTER,
					    g_new(double, labels), g_new(double, labels) };
	weigh_runs(&runs, NULL);
	return g_memdup2(&runs, sizeof(runs));
}

void runs_free(struct runs *runs)
{
	for (unsigned i = 0; i < runs->count; i++) {
		g_free(runs->all[i].self);
		g_free(runs->all[i].total);
	}
	g_free(runs->all);
	g_free(runs);
}

void runs_measure_by_share(struct runs *runs)
{
	for (unsigned i = 0; i < runs->count; i++)
		runs->all[i].reference = runs->all[i].sum;
}

static void add_to_side(struct counts *counts, enum side side, double observations)
{
	*(side == BEFORE ? &counts->before : &counts->after) += observations;
}

/* What speaks for a change in the stacks that hold one label, and in no others. */
struct suspicion {
	/* How far they moved against the others; 0 unless that is beyond both kinds of noise. */
	double movement;
	/* The logarithm of the odds that the others stood still: they are many, and near equal
	 * work. */
	double stillness;
};

static struct suspicion suspect(const struct runs *runs, uint32_t label, double equal_work,
				double threshold)
{
	struct counts inside = { 0 }, outside = { 0 };
	struct spread ratio = { 0 }, others = { 0 };

	for (const struct run *run = runs->all; run < runs->all + runs->count; run++) {
		double rest = fmax(run->sum - run->total[label], 0);

		add_to_side(&inside, run->side, run->total[label]);
		add_to_side(&outside, run->side, rest);
		spread_add(&ratio, run->side, run->total[label], rest);
		spread_add(&others, run->side, rest, 0);
	}
	if (chance(inside, &outside, 0) >= threshold ||
	    !is_beyond_noise(runs, spread_t(&ratio, 1, 0)))
		return (struct suspicion){ 0 };

	double t = spread_t(&others, equal_work, 0), freedom = runs->count - 2;

	return (struct suspicion){ deviance(inside, &outside, 0),
				   log(outside.before + 1) -
					   (freedom + 1) / 2 * log1p(t * t / freedom) };
}

/* If only two functions run, either explains as much, and then the other's stillness decides. */
static bool find_change(const struct runs *runs, double equal_work, double threshold,
			uint32_t *label)
{
	guint count = runs->diff->view->labels->len;
	g_autofree struct suspicion *all = g_new(struct suspicion, count);
	double most = 0, stillest = -INFINITY;

	for (guint i = 0; i < count; i++) {
		all[i] = suspect(runs, i, equal_work, threshold);
		most = fmax(most, all[i].movement);
	}
	for (guint i = 0; most > 0 && i < count; i++) {
		if (all[i].movement >= most * AS_TELLING && all[i].stillness > stillest) {
			stillest = all[i].stillness;
			*label = i;
		}
	}
	return most > 0;
}

static void drop_rows(const struct view *view, uint32_t label, bool *rows)
{
	for (guint i = 0; i < view->rows->len; i++) {
		const struct stack *stack = &view_row(view, i)->stack;

		for (uint32_t at = 0; at < stack->depth; at++)
			rows[i] &= stack->frames[at] != label;
	}
}

double runs_discount_machine(struct runs *runs, double equal_work, double threshold)
{
	const struct view *view = runs->diff->view;
	g_autofree bool *rows = memset(g_new(bool, view->rows->len), true, view->rows->len);
	double per_run = equal_work * runs->diff->runs[BEFORE] / runs->diff->runs[AFTER];
	struct spread still = { 0 };
	struct counts sums = { 0 };
	uint32_t changed = 0;

	for (int i = 0; i < MAX_CHANGES && find_change(runs, per_run, threshold, &changed); i++) {
		drop_rows(view, changed, rows);
		weigh_runs(runs, rows);
	}
	for (const struct run *run = runs->all; run < runs->all + runs->count; run++) {
		spread_add(&still, run->side, run->sum, 0);
		add_to_side(&sums, run->side, run->sum);
	}

	bool is_machine = sums.before > 0 && sums.after > 0 &&
			  !is_beyond_noise(runs, spread_t(&still, per_run, 0));

	if (is_machine)
		runs_measure_by_share(runs);
	weigh_runs(runs, NULL);
	return is_machine ? sums.after / sums.before : 0;
}

bool runs_show_change(const struct runs *runs, uint32_t label, bool is_self, double ratio)
{
	struct spread own = { 0 }, sums = { 0 };
	struct counts references = { 0 };

	for (const struct run *run = runs->all; run < runs->all + runs->count; run++) {
		spread_add(&own, run->side, (is_self ? run->self : run->total)[label],
			   run->reference);
		spread_add(&sums, run->side, run->sum, 0);
		add_to_side(&references, run->side, run->reference > 0 ? run->reference : 1);
	}
	/* Unless the machine's speed was taken out, a function varies at least as the whole does.
	 */
	return is_beyond_noise(runs,
			       spread_t(&own, ratio * references.before / references.after,
					runs->all->reference > 0 ? 0 : spread_variance(&sums)));
}
