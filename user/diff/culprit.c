#include "diff/culprit.h"

#include <math.h>

/* A callee that has this much of the best score has all of the change, but for noise. */
#define AS_GOOD 0.97

struct suspect {
	struct counts total;
	/* The sum of its depths, weighted by the observations. */
	double depths;
	guint seen_in;
	double score;
};

/* A small function that is new changed the most, but a large one that doubled explains more. */
static double score(struct counts total, double ratio)
{
	return deviance(total, NULL, ratio) * sqrt(fabs(total.after - total.before * ratio));
}

static void weigh(const struct view *view, const struct counts *rows, struct suspect *all)
{
	for (guint i = 0; i < view->rows->len; i++) {
		const struct stack *stack = &view_row(view, i)->stack;

		for (uint32_t at = 0; at < stack->depth && rows[i].before + rows[i].after > 0;
		     at++) {
			struct suspect *suspect =
				&all[view_label(view, stack->frames[at])->function];

			if (suspect->seen_in == i + 1)
				continue;
			suspect->seen_in = i + 1;
			suspect->total.before += rows[i].before;
			suspect->total.after += rows[i].after;
			suspect->depths += at * (rows[i].before + rows[i].after);
		}
	}
}

static double mean_depth(const struct suspect *suspect)
{
	return suspect->depths / (suspect->total.before + suspect->total.after);
}

static void clear_rows(const struct view *view, uint32_t function, struct counts *rows)
{
	for (guint i = 0; i < view->rows->len; i++) {
		const struct stack *stack = &view_row(view, i)->stack;

		for (uint32_t at = 0; at < stack->depth; at++)
			if (view_label(view, stack->frames[at])->function == function)
				rows[i] = (struct counts){ 0 };
	}
}

bool find_culprit(const struct view *view, struct counts *rows, double ratio, const bool *suspects,
		  bool shrinking, struct culprit *culprit)
{
	g_autofree struct suspect *all = g_new0(struct suspect, view->labels->len + 1);
	const struct suspect *deepest = NULL;
	double best = 0;

	weigh(view, rows, all);
	for (guint i = 0; i < view->labels->len; i++) {
		if (suspects[i] && (all[i].total.after < all[i].total.before * ratio) == shrinking)
			all[i].score = score(all[i].total, ratio);
		best = MAX(best, all[i].score);
	}
	for (guint i = 0; best > 0 && i < view->labels->len; i++)
		if (all[i].score >= best * AS_GOOD &&
		    (!deepest || mean_depth(&all[i]) > mean_depth(deepest)))
			deepest = &all[i];
	if (!deepest)
		return false;
	*culprit = (struct culprit){ deepest - all, deepest->total };
	clear_rows(view, culprit->label, rows);
	return true;
}

static bool find_among(const struct view *view, const struct counts *rows, double ratio,
		       const bool *suspects, bool own, struct culprit *culprit)
{
	g_autofree struct counts *copy = g_memdup2(rows, view->rows->len * sizeof(*rows));
	g_autofree bool *picked = g_new(bool, view->labels->len + 1);

	for (guint i = 0; i < view->labels->len; i++)
		picked[i] = (!suspects || suspects[i]) && (view_label(view, i)->is_own || !own);
	return find_culprit(view, copy, ratio, picked, false, culprit);
}

bool find_main_culprit(const struct view *view, const struct counts *rows, double ratio,
		       const bool *suspects, struct culprit *culprit)
{
	struct culprit own;

	if (!find_among(view, rows, ratio, suspects, false, culprit))
		return false;
	if (find_among(view, rows, ratio, suspects, true, &own) &&
	    2 * score(own.total, ratio) >= score(culprit->total, ratio))
		*culprit = own;
	return true;
}
