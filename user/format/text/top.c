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

	qsort(weights, view->labels->len, sizeof(*weights), by_self_weight);
	table_heading(view, out);
	fputc('\n', out);
	table_title(view, "SELF", out);
	table_title(view, "TOTAL", out);
	fputs(" FUNCTION\n", out);
	for (guint i = 0; i < view->labels->len && left; i++) {
		if (weights[i].total < floor)
			continue;
		table_value(view, weights[i].self, out);
		table_value(view, weights[i].total, out);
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
