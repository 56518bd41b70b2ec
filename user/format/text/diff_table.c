/* A diff as text: the functions that grew or shrank, then those inside sampling noise. */
#include <inttypes.h>
#include <math.h>

#include "format/table.h"

enum {
	DEFAULT_ROWS = 30,
	NARROWEST_COLUMN = 8
};

static double excess(const struct diff *diff, const struct change *change)
{
	return fabs((double)change->values[AFTER] - (double)change->values[BEFORE] * diff->scale);
}

/* A function's own change says more than that of its callers, which only contain it. */
static int rank(const struct function_change *function)
{
	return function->self.verdict != NOISE ? 0 : function->total.verdict != NOISE ? 1 : 2;
}

static gint by_importance(gconstpointer left, gconstpointer right, gpointer diff)
{
	const struct function_change *a = left, *b = right;

	return ORDER(rank(a), rank(b))
		       ?: (rank(a) == 1 ? 0 : ORDER(excess(diff, &b->self), excess(diff, &a->self)))
		       ?: ORDER(excess(diff, &b->total), excess(diff, &a->total))
		       ?: ORDER(a->label, b->label);
}

static void write_heading(const struct diff *diff, const GArray *rows, FILE *out)
{
	g_autofree char *event = printable(diff->both->event);
	g_autofree char *unit = table_unit(diff->both, BEFORE);
	unsigned verdicts[SHRANK + 1] = { 0 };

	for (guint i = 0; i < rows->len; i++)
		verdicts[leading_change(&g_array_index(rows, struct function_change, i))
				 ->verdict]++;
	fprintf(out, "%s: %" PRId64 " %s before, %" PRId64 " after\n", event, diff->totals[BEFORE],
		unit, diff->totals[AFTER]);
	if (diff->rescaled)
		fprintf(out,
			"The typical function has %.2f times as much after, and changes are measured from that.\n"
			"If both runs did the same work, --absolute counts that as a change too.\n",
			diff->scale);
	if (verdicts[GREW] || verdicts[SHRANK])
		fprintf(out, "%u grew, %u shrank, %u inside sampling noise\n\n", verdicts[GREW],
			verdicts[SHRANK], verdicts[NOISE]);
	else
		fputs("No function changed by more than sampling noise\n\n", out);
}

static void write_change(const struct change *change, int width, FILE *out)
{
	fprintf(out, "%*" PRId64 " %*" PRId64 " ", width, change->values[BEFORE], width,
		change->values[AFTER]);
	if (!change->values[BEFORE])
		fprintf(out, "%8s  ", change->values[AFTER] ? "new" : "");
	else
		fprintf(out, "%+7.1f%%  ", 100 * change->growth);
}

bool write_diff_table(const struct diff *diff, FILE *out, G_GNUC_UNUSED GError **error)
{
	static const char *const verdicts[] = {
		[NOISE] = "noise", [GREW] = "grew", [SHRANK] = "shrank"
	};
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct function_change));
	int width = MAX(NARROWEST_COLUMN, snprintf(NULL, 0, "%" PRId64,
						   MAX(diff->totals[BEFORE], diff->totals[AFTER])));

	for (guint i = 0; i < diff->view->labels->len; i++)
		if (diff_reaches_cutoff(diff, &diff->changes[i]))
			g_array_append_val(rows, diff->changes[i]);
	g_array_sort_with_data(rows, by_importance, (void *)diff);
	write_heading(diff, rows, out);
	fprintf(out, "%*s %*s %8s  %*s\n", width, "SELF", width, "", "", width, "TOTAL");
	for (int i = 0; i < 2; i++)
		fprintf(out, "%*s %*s %8s  ", width, "BEFORE", width, "AFTER", "CHANGE");
	fputs("VERDICT  FUNCTION\n", out);
	for (guint i = 0; i < MIN(rows->len, table_limit(diff->view, DEFAULT_ROWS)); i++) {
		const struct function_change *function =
			&g_array_index(rows, struct function_change, i);

		write_change(&function->self, width, out);
		write_change(&function->total, width, out);
		fprintf(out, "%-7s  %s\n", verdicts[leading_change(function)->verdict],
			view_label(diff->view, function->label)->text);
	}
	return true;
}
