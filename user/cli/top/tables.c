#include "cli/top/tables.h"

#include <string.h>

#include "format/text/requests.h"

enum {
	ENDPOINT_ROWS = 5
};

static bool passes(const struct top_choices *choices, const char *text)
{
	return !choices->filter || strcasestr(text, choices->filter);
}

static bool is_of_process(G_GNUC_UNUSED uint32_t id, struct thread *thread, void *pid)
{
	return !pid || thread->pid == GPOINTER_TO_UINT(pid);
}

static gint compare_tasks(gconstpointer left, gconstpointer right, gpointer sort)
{
	const struct top_task *a = left, *b = right;

	return (GPOINTER_TO_INT(sort) == BY_NAME ? strcmp(a->name, b->name) : 0)
		       ?: ORDER(b->value, a->value) ?: ORDER(a->id, b->id);
}

static struct top_task *find_task(GArray *tasks, GHashTable *rows, uint32_t id)
{
	guint row = GPOINTER_TO_UINT(g_hash_table_lookup(rows, GUINT_TO_POINTER(id)));

	if (!row) {
		row = g_array_append_vals(tasks, &(struct top_task){ id }, 1)->len;
		g_hash_table_insert(rows, GUINT_TO_POINTER(id), GUINT_TO_POINTER(row));
	}
	return &g_array_index(tasks, struct top_task, row - 1);
}

static bool row_passes(const struct view_row *row, const bool *passing)
{
	for (uint32_t at = 0; at < row->stack.depth; at++)
		if (passing[row->stack.frames[at]])
			return true;
	return false;
}

/* A filter keeps the stacks that hold a matching name, so it shows who runs that function. */
static void fill(struct top_tables *tables, const struct top_choices *choices)
{
	const struct view *view = tables->view;
	g_autofree const char **runtimes = profile_runtimes(tables->profile);
	g_autofree bool *passing = g_new(bool, view->labels->len + 1);
	g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
	g_autofree struct weight *weights = weigh_labels(view, view->value_index);

	for (guint i = 0; i < view->labels->len; i++) {
		passing[i] = passes(choices, view_label(view, i)->text);
		if (passing[i] && view_label(view, i)->frame)
			g_array_append_val(tables->functions, weights[i]);
	}
	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);
		const struct thread *thread = profile_thread(tables->profile, row->thread);

		if (!row_passes(row, passing))
			continue;

		struct top_task *task =
			find_task(tables->tasks, rows, choices->opened ? thread->tid : thread->pid);

		task->name = choices->opened ? thread->name : thread->process_name;
		task->runtime = runtimes[row->thread];
		task->value += row->value;
	}
}

static char **spell_endpoints(const struct view *view)
{
	g_autoptr(GPtrArray) endpoints = find_endpoints(view);
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (endpoints->len)
		write_endpoint_table(view, endpoints, ENDPOINT_ROWS, view_divides_time(view), out);
	fclose(out);
	return g_strsplit(g_strchomp(text), "\n", 0);
}

struct top_tables *top_tables_new(const struct profile *profile, const struct view_options *options,
				  const struct top_choices *choices)
{
	struct top_tables *tables = g_new(struct top_tables, 1);
	struct view_options own = *options;

	own.split = SPLIT_THREADS;
	own.skips_nameless = true;
	tables->profile = profile_select(
		profile, &(struct selection){ is_of_process, GUINT_TO_POINTER(choices->opened) });
	tables->view = view_new(tables->profile, &own);
	tables->tasks = g_array_new(FALSE, FALSE, sizeof(struct top_task));
	tables->functions = g_array_new(FALSE, FALSE, sizeof(struct weight));
	tables->endpoints = spell_endpoints(tables->view);
	fill(tables, choices);
	g_array_sort_with_data(tables->tasks, compare_tasks, GINT_TO_POINTER(choices->sort));
	/* Labels are in the order of their names already. */
	if (choices->sort != BY_NAME)
		g_array_sort(tables->functions,
			     choices->sort == BY_SELF ? by_self_weight : by_total_weight);
	return tables;
}

void top_tables_free(struct top_tables *tables)
{
	g_strfreev(tables->endpoints);
	g_array_unref(tables->tasks);
	g_array_unref(tables->functions);
	view_free(tables->view);
	profile_free(tables->profile);
	g_free(tables);
}

guint top_cursor_row(const struct top_tables *tables, const struct top_choices *choices)
{
	for (guint i = 0; i < tables->tasks->len; i++)
		if (g_array_index(tables->tasks, struct top_task, i).id == choices->cursor)
			return i;
	return 0;
}
