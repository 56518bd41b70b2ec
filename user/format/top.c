/* A table of the heaviest functions, with their own and their total share. */
#include <inttypes.h>
#include <string.h>

#include "format/format.h"

enum {
	DEFAULT_ROWS = 30
};

struct weight {
	const struct label *label;
	int64_t self;
	int64_t total;
	/* The last row that counted towards total, plus one: recursion counts once. */
	guint seen_in;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct weight *a = left, *b = right;

	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return strcmp(a->label->text, b->label->text);
}

static struct weight *weigh_labels(const struct view *view)
{
	struct weight *weights = g_new0(struct weight, view->labels->len + 1);

	for (guint i = 0; i < view->labels->len; i++)
		weights[i].label = view_label(view, i);
	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);

		weights[row->stack.frames[row->stack.depth - 1]].self += row->value;
		for (uint32_t at = 0; at < row->stack.depth; at++) {
			struct weight *weight = &weights[row->stack.frames[at]];

			if (weight->seen_in != i + 1)
				weight->total += row->value;
			weight->seen_in = i + 1;
		}
	}
	qsort(weights, view->labels->len, sizeof(*weights), heaviest_first);
	return weights;
}

static bool write_top(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autofree struct weight *weights = weigh_labels(view);
	g_autofree char *event = printable(view->profile->event);
	unsigned limit = view->options.limit ? view->options.limit : DEFAULT_ROWS;
	double percent = view->total ? 100.0 / (double)view->total : 0;

	fprintf(out, "%s: %" PRId64 " %s\n\n", event, view->total,
		view->profile->value_types[0].name);
	fprintf(out, "%10s %7s %10s %7s  %s\n", "SELF", "", "TOTAL", "", "FUNCTION");
	for (guint i = 0; i < MIN(view->labels->len, limit); i++)
		fprintf(out, "%10" PRId64 " %6.1f%% %10" PRId64 " %6.1f%%  %s\n", weights[i].self,
			(double)weights[i].self * percent, weights[i].total,
			(double)weights[i].total * percent, weights[i].label->text);
	return true;
}

const struct format top_format = {
	.name = "top",
	.patterns = { "*.txt" },
	.is_table = true,
	.write = write_top,
};
