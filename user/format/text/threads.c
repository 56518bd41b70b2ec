/* A table of where each thread's time went, by state, with its dealings with the GVL. */
#include <inttypes.h>

#include "format/table.h"
#include "profile/states.h"
#include "profile/timeline.h"

enum {
	DEFAULT_LIMIT = 100
};

struct row {
	/* A thread may have had several names. This is the one that it had for longest. */
	const struct thread *thread;
	int64_t heaviest;
	int64_t total;
	int64_t times[THREAD_STATES];
	uint64_t events[GVL_EVENTS];
};

struct column {
	const char *title;
	int index;
};

static const struct column time_columns[] = {
	{ "running", STATE_RUNNING }, { "runnable", STATE_RUNNABLE },
	{ "gvl wait", STATE_GVL },    { "lock wait", STATE_LOCK },
	{ "io", STATE_IO },           { "sleep", STATE_SLEEP },
};

static const struct column event_columns[] = {
	{ "started", GVL_STARTED },     { "ready", GVL_BECAME_READY }, { "resumed", GVL_RESUMED },
	{ "suspended", GVL_SUSPENDED }, { "exited", GVL_EXITED },
};

struct report {
	const struct view *view;
	FILE *out;
	GPtrArray *rows;
	/* The time of each of the profile's threads. */
	int64_t *by_name;
	struct row all;
	bool has_events;
};

static gpointer thread_key(uint32_t pid, uint32_t tid)
{
	return GSIZE_TO_POINTER((uint64_t)pid << 32 | tid);
}

static void add_time(struct row *row, enum thread_state state, int64_t time)
{
	row->times[state] += time;
	row->total += time;
}

static void add_stack(struct report *report, GHashTable *by_id, const struct view_row *stack)
{
	const struct thread *thread = profile_thread(report->view->profile, stack->thread);
	const struct label *leaf =
		view_label(report->view, stack->stack.frames[stack->stack.depth - 1]);
	struct row *row = g_hash_table_lookup(by_id, thread_key(thread->pid, thread->tid));

	if (!row) {
		row = g_new0(struct row, 1);
		g_ptr_array_add(report->rows, row);
		g_hash_table_insert(by_id, thread_key(thread->pid, thread->tid), row);
	}
	report->by_name[stack->thread] += stack->value;
	if (report->by_name[stack->thread] >= row->heaviest) {
		row->heaviest = report->by_name[stack->thread];
		row->thread = thread;
	}
	add_time(row, state_of_leaf(leaf->frame), stack->value);
	add_time(&report->all, state_of_leaf(leaf->frame), stack->value);
}

static void add_events(struct report *report, GHashTable *by_id, const struct gvl_counts *counts)
{
	struct row *row = g_hash_table_lookup(by_id, thread_key(counts->pid, counts->tid));

	for (int i = 0; row && i < GVL_EVENTS; i++) {
		row->events[i] += counts->events[i];
		report->all.events[i] += counts->events[i];
		report->has_events = true;
	}
}

static int64_t busy_time(const struct row *row)
{
	return row->total - row->times[STATE_SLEEP] - row->times[STATE_IO];
}

/* Under wall most threads have the same total, so those that only sleep come last. */
static gint busiest_first(gconstpointer left, gconstpointer right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;

	return ORDER(busy_time(b), busy_time(a))
		       ?: ORDER(b->total, a->total) ?: ORDER(a->thread->tid, b->thread->tid);
}

static void gather(struct report *report)
{
	const struct view *view = report->view;
	const GArray *counts = view->profile->gvl_counts;
	g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < view->rows->len; i++)
		add_stack(report, by_id, view_row(view, i));
	/* They belong to no stack, so they would not go with a choice of stacks. */
	for (guint i = 0; !view->options.focus && !view->options.ignore && i < counts->len; i++)
		add_events(report, by_id, &g_array_index(counts, struct gvl_counts, i));
	g_ptr_array_sort(report->rows, busiest_first);
}

/* Only wall can see every state, so elsewhere a column of zeros would mislead. */
static bool has_column(const struct report *report, const struct column *column)
{
	return g_str_equal(report->view->profile->event, "wall") ||
	       report->all.times[column->index];
}

static void write_titles(const struct report *report)
{
	fprintf(report->out, "%10s", "total ms");
	for (size_t i = 0; i < G_N_ELEMENTS(time_columns); i++)
		if (has_column(report, &time_columns[i]))
			fprintf(report->out, " %9s", time_columns[i].title);
	for (size_t i = 0; report->has_events && i < G_N_ELEMENTS(event_columns); i++)
		fprintf(report->out, " %7s", event_columns[i].title);
	fputs("  thread\n", report->out);
}

static void write_numbers(const struct report *report, const struct row *row)
{
	double ms =
		(double)profile_value_ns(report->view->profile, report->view->value_index) / 1e6;

	fprintf(report->out, "%10.1f", (double)row->total * ms);
	for (size_t i = 0; i < G_N_ELEMENTS(time_columns); i++)
		if (has_column(report, &time_columns[i]))
			fprintf(report->out, " %9.1f",
				(double)row->times[time_columns[i].index] * ms);
	for (size_t i = 0; report->has_events && i < G_N_ELEMENTS(event_columns); i++)
		fprintf(report->out, " %*" PRIu64, MAX(7, (int)strlen(event_columns[i].title)),
			row->events[event_columns[i].index]);
}

static void write_row(const struct report *report, const struct row *row)
{
	g_autofree char *name = printable(row->thread->name);
	g_autofree char *process = printable(row->thread->process_name);

	write_numbers(report, row);
	fprintf(report->out, "  %s/%u of %s/%u\n", name, row->thread->tid, process,
		row->thread->pid);
}

static void write_sums(const struct report *report)
{
	write_numbers(report, &report->all);
	fprintf(report->out, "  all %u\n%9.1f%%", report->rows->len,
		view_percent(report->view, report->all.total));
	for (size_t i = 0; i < G_N_ELEMENTS(time_columns); i++)
		if (has_column(report, &time_columns[i]))
			fprintf(report->out, " %8.1f%%",
				view_percent(report->view,
					     report->all.times[time_columns[i].index]));
	fputc('\n', report->out);
}

static bool write_threads(const struct view *view, FILE *out, GError **error)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
	g_autofree int64_t *by_name = g_new0(int64_t, view->profile->threads->len);
	struct report report = { view, out, rows, by_name };
	int64_t floor = table_floor(view, 0);
	unsigned shown = 0;

	if (!profile_value_ns(view->profile, view->value_index))
		return failed(error,
			      "the threads format shows time, and %s is none: record with -e wall",
			      view_value_type(view)->name);
	gather(&report);
	table_heading(view, out);
	write_titles(&report);
	for (guint i = 0; i < rows->len && shown < table_limit(view, DEFAULT_LIMIT); i++) {
		if (((struct row *)rows->pdata[i])->total >= floor) {
			write_row(&report, rows->pdata[i]);
			shown++;
		}
	}
	write_sums(&report);
	return true;
}

const struct format threads_format = {
	.name = "threads",
	.patterns = { "*.threads.txt" },
	.is_table = true,
	.split = SPLIT_THREADS,
	.write = write_threads,
};
