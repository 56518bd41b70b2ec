/* For each chosen function, who calls it and whom it calls. */
#include "format/table.h"
#include "view/call_graph.h"

enum {
	DEFAULT_ROWS = 30
};

static GArray *find_callers(const struct view *view, const struct call_graph *graph,
			    uint32_t callee)
{
	GArray *callers = g_array_new(FALSE, FALSE, sizeof(struct weight));

	for (guint i = 0; i < graph->first_call[view->labels->len]; i++) {
		const struct call *call = &graph->calls[i];

		if (call->callee == callee)
			g_array_append_vals(
				callers, &(struct weight){ call->site, .total = call->total }, 1);
	}
	g_array_sort(callers, by_total_weight);
	return callers;
}

static void write_rows(const struct view *view, const char *title, const GArray *rows, FILE *out)
{
	if (rows->len)
		fprintf(out, "  %s\n", title);
	for (guint i = 0; i < MIN(rows->len, table_limit(view, DEFAULT_ROWS)); i++) {
		const struct weight *row = &g_array_index(rows, struct weight, i);

		if (row->total < table_floor(view, 0))
			break;
		table_value(view, row->total, out);
		fprintf(out, " %s\n", view_label(view, row->label)->text);
	}
}

static bool write_callers(const struct view *view, FILE *out, GError **error)
{
	g_autoptr(CallGraph) graph = call_graph_new(view, view->value_index);
	g_autoptr(GArray) subjects = table_subjects(view, graph->functions, error);

	if (!subjects)
		return false;

	g_auto(GStrv) processes = name_processes(view);

	table_heading(view, out);
	for (guint i = 0; i < MIN(subjects->len, table_limit(view, DEFAULT_ROWS)); i++) {
		const struct weight *subject = &g_array_index(subjects, struct weight, i);
		g_autoptr(GArray) callers = find_callers(view, graph, subject->label);
		g_autoptr(GArray) callees = call_graph_callees(graph, view, subject->label);

		table_subject(view, subject, processes, out);
		write_rows(view, "called by", callers, out);
		write_rows(view, "calls", callees, out);
	}
	return true;
}

const struct format callers_format = {
	.name = "callers",
	.is_table = true,
	.needs_function = true,
	.write = write_callers,
};
