/* Which of a diff's changes a reader should see first. */
#include <math.h>

#include "diff/culprit.h"
#include "diff/diff.h"
#include "profile/heaps.h"
#include "view/weights.h"

enum {
	/* Of those that grew, and of those that shrank. */
	MAX_LEADERS = 3
};

/* What is left of a function's change, once its leaders' stacks are taken out, is news from here.
 */
#define LEAST_NEW_PART 0.5

static double excess(const struct diff *diff, const struct change *change)
{
	return fabs((double)change->values[AFTER] - (double)change->values[BEFORE] * diff->scale);
}

/* A function's own change says more than that of its callers, which only contain it. */
static int rank(const struct function_change *function)
{
	return function->self.verdict != NOISE ? 0 : function->total.verdict != NOISE ? 1 : 2;
}

static gint by_importance(gconstpointer left, gconstpointer right, gpointer data)
{
	const struct function_change *a = left, *b = right;
	const struct diff *diff = data;
	enum view_sort sort = diff->view->options.sort;
	bool by_self = sort ? sort == SORT_SELF : rank(a) != 1;

	return (sort ? 0 : ORDER(rank(a), rank(b)))
		       ?: (by_self ? ORDER(excess(diff, &b->self), excess(diff, &a->self)) : 0)
		       ?: ORDER(excess(diff, &b->total), excess(diff, &a->total))
		       ?: ORDER(a->label, b->label);
}

static struct counts *observe_rows(const struct diff *diff)
{
	struct counts *rows = g_new(struct counts, diff->view->rows->len);

	for (guint i = 0; i < diff->view->rows->len; i++) {
		const int64_t *values = view_row(diff->view, i)->values;

		rows[i] = (struct counts){ (double)values[BEFORE] * diff->per_value.before,
					   (double)values[AFTER] * diff->per_value.after };
	}
	return rows;
}

static double in_observations(const struct diff *diff, double ratio)
{
	return ratio * diff->per_value.after / diff->per_value.before;
}

/* By label: whether it can explain a change. Those are own functions, or in a heap the roots. */
static bool *find_candidates(const struct view *view)
{
	bool *candidates = g_new0(bool, view->labels->len + 1);
	bool is_heap = profile_is_heap(view->profile);

	for (guint i = 0; !is_heap && i < view->labels->len; i++)
		candidates[i] = view_label(view, i)->is_own;
	for (guint i = 0; is_heap && i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);

		candidates[row->stack.frames[holder_depth(view, row) - 1]] = true;
	}
	return candidates;
}

static void add_leaders(const struct diff *diff, enum verdict verdict, GArray *ranking, bool *leads)
{
	const struct view *view = diff->view;
	g_autofree struct counts *rows = observe_rows(diff);
	g_autofree bool *suspects = find_candidates(view);
	double ratio = in_observations(diff, diff->scale);
	struct culprit culprit;

	for (guint i = 0; i < view->labels->len; i++)
		suspects[i] = suspects[i] && diff->changes[i].total.verdict == verdict &&
			      diff_reaches_cutoff(diff, &diff->changes[i]);
	for (int i = 0; i < MAX_LEADERS &&
			find_culprit(view, rows, ratio, suspects, verdict == SHRANK, &culprit);
	     i++) {
		const struct function_change *function = &diff->changes[culprit.label];

		if (fabs(culprit.total.after - culprit.total.before * ratio) <
		    LEAST_NEW_PART * excess(diff, &function->total) * diff->per_value.after)
			return;
		g_array_append_vals(ranking, function, 1);
		leads[culprit.label] = true;
	}
}

GArray *diff_ranking(const struct diff *diff)
{
	GArray *ranking = g_array_new(FALSE, FALSE, sizeof(struct function_change));
	g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(struct function_change));
	g_autofree bool *leads = g_new0(bool, diff->view->labels->len);

	for (enum verdict verdict = GREW; !diff->view->options.sort && verdict <= SHRANK; verdict++)
		add_leaders(diff, verdict, ranking, leads);
	for (guint i = 0; i < diff->view->labels->len; i++)
		if (!leads[i] && diff_reaches_cutoff(diff, &diff->changes[i]))
			g_array_append_val(others, diff->changes[i]);
	g_array_sort_with_data(others, by_importance, (void *)diff);
	return g_array_append_vals(ranking, others->data, others->len);
}

static bool find_hidden(const struct diff *diff, struct culprit *culprit)
{
	g_autofree struct counts *rows = observe_rows(diff);
	g_autofree bool *suspects = g_new(bool, diff->view->labels->len);

	for (guint i = 0; i < diff->view->labels->len; i++)
		suspects[i] = diff->changes[i].total.is_hidden && view_label(diff->view, i)->frame;
	return find_main_culprit(diff->view, rows, in_observations(diff, diff->equal_work),
				 suspects, culprit);
}

char *diff_warning(const struct diff *diff)
{
	struct culprit culprit;

	if (!diff->rescaled || !find_hidden(diff, &culprit))
		return NULL;

	const int64_t *values = diff->changes[culprit.label].total.values;

	return g_strdup_printf(
		"The scale may hide growth: if both sides did the same work, %s grew by %.0f%%, and --absolute shows that.",
		view_label(diff->view, culprit.label)->text,
		100 * ((double)values[AFTER] / ((double)MAX(values[BEFORE], 1) * diff->equal_work) -
		       1));
}
