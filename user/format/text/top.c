/* A table of the heaviest functions, with their own and their total share. */
#include "format/table.h"

enum {
	DEFAULT_ROWS = 30
};

static bool write_top(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autofree struct weight *weights = weigh_labels(view, view->value_index);
	unsigned left = table_limit(view, DEFAULT_ROWS);
	int64_t floor = table_floor(view, 0);
	g_auto(ProcessColumn) processes = { 0 };

	qsort(weights, view->labels->len, sizeof(*weights), weight_order(view, SORT_SELF));
	table_heading(view, out);
	fputc('\n', out);
	table_title(view, "SELF", out);
	table_title(view, "TOTAL", out);
	process_column_open(&processes, view, out);
	fputs(" FUNCTION\n", out);
	for (guint i = 0; i < view->labels->len && left; i++) {
		/* A process would lead by total, and is no function. */
		if (weights[i].total < floor || (view->options.sort == SORT_TOTAL &&
						 !view_label(view, weights[i].label)->frame))
			continue;
		table_value(view, weights[i].self, out);
		table_value(view, weights[i].total, out);
		process_column_write(&processes, weights[i].label, out);
		fprintf(out, " %s\n", view_label(view, weights[i].label)->text);
		left--;
	}
	return true;
}

const struct format top_format = {
	.name = "top",
	.patterns = { "*.txt" },
	.is_table = true,
	.skips_nameless = true,
	.write = write_top,
	.write_diff = write_diff_table,
};
