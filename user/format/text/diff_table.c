/* A diff as text: what explains the change, the functions that changed, then those inside noise. */
#include <inttypes.h>
#include <string.h>

#include "analysis/endpoints.h"
#include "format/table.h"
#include "profile/heaps.h"

enum {
	DEFAULT_ROWS = 30,
	ENDPOINT_ROWS = 10,
	NARROWEST_COLUMN = 8
};

/* That of the average run, or of the average request. */
static struct quantity amount(const struct diff *diff, enum side side, int64_t value)
{
	double per_run =
		(double)value /
		(diff->mode == DIFF_PER_REQUEST ? (double)diff->requests[side] : diff->runs[side]);

	return diff->value_ns[side] ? quantity_of_time(per_run * (double)diff->value_ns[side])
				    : quantity_of(diff->both, side, per_run);
}

static void write_totals(const struct diff *diff, FILE *out)
{
	g_autofree char *event = printable(diff->both->event);
	g_autofree char *unit = table_unit(diff->both, BEFORE);

	fprintf(out, "%s: ", event);
	for (enum side side = BEFORE; side <= AFTER; side++) {
		fputs(amount(diff, side, diff->totals[side]).text, out);
		if (side == BEFORE && !diff->value_ns[side] && !value_has_unit(diff->both, side))
			fprintf(out, " %s", unit);
		if (diff->mode == DIFF_RATES)
			fprintf(out, " in %s",
				quantity_of_time((double)diff->duration_ns[side]).text);
		fputs(side == BEFORE ? " before, " : " after", out);
	}
	if (diff->runs[BEFORE] + diff->runs[AFTER] > 2)
		fprintf(out, ", on average over %u and %u runs", diff->runs[BEFORE],
			diff->runs[AFTER]);
	if (diff->mode == DIFF_PER_REQUEST)
		fprintf(out, ", for each of %" PRIu64 " and %" PRIu64 " requests",
			diff->requests[BEFORE], diff->requests[AFTER]);
	fputs(diff->mode == DIFF_RATES ? "; changes are for each second\n" : "\n", out);
}

static void write_verdicts(const struct diff *diff, const GArray *rows, FILE *out)
{
	const char *noise = diff->runs[BEFORE] + diff->runs[AFTER] > 2 ? "the noise between runs"
			    : profile_is_heap(diff->both)              ? "a heap's usual noise"
								       : "sampling noise";
	unsigned verdicts[SHRANK + 1] = { 0 };

	for (guint i = 0; i < rows->len; i++)
		verdicts[leading_change(&g_array_index(rows, struct function_change, i))
				 ->verdict]++;
	if (verdicts[GREW] || verdicts[SHRANK])
		fprintf(out, "%u grew, %u shrank, %u inside %s\n", verdicts[GREW], verdicts[SHRANK],
			verdicts[NOISE], noise);
	else
		fprintf(out, "No function changed by more than %s\n", noise);
}

static gboolean has_name(gconstpointer endpoint, gconstpointer name)
{
	return g_str_equal(((const struct endpoint *)endpoint)->name, name);
}

static struct quantity cost_of(const struct view *view, const struct endpoint *endpoint)
{
	return quantity_of(view->profile, view->value_index,
			   (double)endpoint->value /
				   (double)MAX(endpoint->count + endpoint->unfinished, 1));
}

/* A change in the mix of endpoints changes the average request too, and shows here. */
static void write_endpoints(const struct diff *diff, FILE *out)
{
	static const struct endpoint absent;
	g_autoptr(View) before = view_new_bare(diff->firsts[BEFORE], &diff->view->options);
	g_autoptr(View) after = view_new_bare(diff->firsts[AFTER], &diff->view->options);
	g_autoptr(GPtrArray) olds = find_endpoints(before), news = find_endpoints(after);

	fprintf(out, "\n%-17s  %-17s  %-17s\n", "   COUNT", "  MEDIAN", "    EACH");
	for (int i = 0; i < 3; i++)
		fprintf(out, "%8s %8s  ", "BEFORE", "AFTER");
	fputs("ENDPOINT\n", out);
	for (guint i = 0, at; i < MIN(news->len, ENDPOINT_ROWS); i++) {
		const struct endpoint *new = news->pdata[i];
		const struct endpoint *old =
			g_ptr_array_find_with_equal_func(olds, new->name, has_name, &at)
				? olds->pdata[at]
				: &absent;
		g_autofree char *name = printable(new->name);

		fprintf(out, "%8" PRIu64 " %8" PRIu64 "  %8s %8s  %8s %8s  %s\n", old->count,
			new->count, quantity_of_time((double)old->median_ns).text,
			quantity_of_time((double)new->median_ns).text, cost_of(before, old).text,
			cost_of(after, new).text, name);
	}
}

static void write_heading(const struct diff *diff, const GArray *rows, FILE *out)
{
	g_autofree char *warning = diff_warning(diff);

	if (warning)
		fprintf(out, "%s\n\n", warning);
	write_totals(diff, out);
	if (diff->rescaled)
		fprintf(out,
			"The typical function has %.2f times as much after, and changes are measured from that.\n",
			diff->scale / diff->equal_work);
	else if (diff->mode == DIFF_ABSOLUTE && diff->scale != diff->equal_work)
		fprintf(out,
			"What did not change has %.2f times as much after. The runs differ as much, so changes are measured from that.\n",
			diff->scale / diff->equal_work);
	write_verdicts(diff, rows, out);
	if (diff->mode == DIFF_PER_REQUEST)
		write_endpoints(diff, out);
	fputc('\n', out);
}

static void write_change(const struct diff *diff, const struct change *change, int width, FILE *out)
{
	for (enum side side = BEFORE; side <= AFTER; side++)
		fprintf(out, "%*s ", width, amount(diff, side, change->values[side]).text);
	if (!change->values[BEFORE])
		fprintf(out, "%8s  ", change->values[AFTER] ? "new" : "");
	else if (change->growth >= 9)
		fprintf(out, "%7.0fx  ", change->growth + 1);
	else
		fprintf(out, "%+7.1f%%  ", 100 * change->growth);
}

static bool tells_nothing(const struct diff *diff, const struct function_change *function)
{
	const struct frame *frame = view_label(diff->view, function->label)->frame;

	return frame && leading_change(function)->verdict == NOISE &&
	       view_frame_is_nameless(frame, &diff->view->options);
}

bool write_diff_table(const struct diff *diff, FILE *out, G_GNUC_UNUSED GError **error)
{
	static const char *const verdicts[] = {
		[NOISE] = "noise", [GREW] = "grew", [SHRANK] = "shrank"
	};
	g_autoptr(GArray) rows = diff_ranking(diff);
	g_auto(ProcessColumn) processes = { 0 };
	int width = NARROWEST_COLUMN;

	for (enum side side = BEFORE; side <= AFTER; side++)
		width = MAX(width, (int)strlen(amount(diff, side, diff->totals[side]).text));
	write_heading(diff, rows, out);
	fprintf(out, "%*s %*s %8s  %*s\n", width, "SELF", width, "", "", width, "TOTAL");
	for (int i = 0; i < 2; i++)
		fprintf(out, "%*s %*s %8s  ", width, "BEFORE", width, "AFTER", "CHANGE");
	fputs("VERDICT ", out);
	process_column_open(&processes, diff->view, out);
	fputs(" FUNCTION\n", out);
	for (guint i = 0, left = table_limit(diff->view, DEFAULT_ROWS); i < rows->len && left;
	     i++) {
		const struct function_change *function =
			&g_array_index(rows, struct function_change, i);

		if (tells_nothing(diff, function))
			continue;
		left--;
		write_change(diff, &function->self, width, out);
		write_change(diff, &function->total, width, out);
		fprintf(out, "%-7s ", verdicts[leading_change(function)->verdict]);
		process_column_write(&processes, function->label, out);
		fprintf(out, " %s\n", view_label(diff->view, function->label)->text);
	}
	return true;
}
