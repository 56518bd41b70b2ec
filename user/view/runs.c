#include "view/runs.h"

#include <math.h>
#include <string.h>

#include "profile/periods.h"

/* For one function that is already beyond sampling noise, which few are. */
#define FALSE_ALARM 0.002

enum {
	/* The most changes that are taken out in the search for what did not change. */
	MAX_SPLITS = 6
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

/* The stacks that hold a label, and the others. */
struct split {
	uint32_t label;
	struct counts inside, outside;
	struct spread ratio, inside_alone, outside_alone;
};

static struct split split_at(const struct runs *runs, uint32_t label)
{
	struct split split = { label };

	for (const struct run *run = runs->all; run < runs->all + runs->count; run++) {
		double inside = run->total[label], outside = fmax(run->sum - inside, 0);

		add_to_side(&split.inside, run->side, inside);
		add_to_side(&split.outside, run->side, outside);
		spread_add(&split.ratio, run->side, inside, outside);
		spread_add(&split.inside_alone, run->side, inside, 0);
		spread_add(&split.outside_alone, run->side, outside, 0);
	}
	return split;
}

/* The one whose two parts moved apart most. False if none did, beyond both kinds of noise. */
static bool find_split(const struct runs *runs, double threshold, struct split *best)
{
	double most = 0;

	for (guint i = 0; i < runs->diff->view->labels->len; i++) {
		struct split split = split_at(runs, i);
		double score = deviance(split.inside, &split.outside, 0);

		if (score <= most || chance(split.inside, &split.outside, 0) >= threshold ||
		    !is_beyond_noise(runs, spread_t(&split.ratio, 1, 0)))
			continue;
		most = score;
		*best = split;
	}
	return most > 0;
}

/* The logarithm of the odds that this part stood still: it is near equal work, and it is large. */
static double stillness(const struct spread *part, struct counts size, double equal_work)
{
	double t = spread_t(part, equal_work, 0);

	return log(size.before + 1) - t * t / 2;
}

static void keep_rows(const struct view *view, uint32_t label, bool inside, bool *rows)
{
	for (guint i = 0; i < view->rows->len; i++) {
		const struct stack *stack = &view_row(view, i)->stack;
		uint32_t at = 0;

		while (at < stack->depth && stack->frames[at] != label)
			at++;
		rows[i] &= (at < stack->depth) == inside;
	}
}

double runs_discount_machine(struct runs *runs, double equal_work, double threshold)
{
	const struct view *view = runs->diff->view;
	g_autofree bool *rows = memset(g_new(bool, view->rows->len), true, view->rows->len);
	double per_run = equal_work * runs->diff->runs[BEFORE] / runs->diff->runs[AFTER];
	struct spread still = { 0 };
	struct counts sums = { 0 };
	struct split split = { 0 };

	for (int i = 0; i < MAX_SPLITS && find_split(runs, threshold, &split); i++) {
		keep_rows(view, split.label,
			  stillness(&split.inside_alone, split.inside, per_run) >
				  stillness(&split.outside_alone, split.outside, per_run),
			  rows);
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
