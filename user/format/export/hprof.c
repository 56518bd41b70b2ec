/* The text output of the JDK's former HPROF agent: threads, traces, and one ranked table. */
#include <inttypes.h>
#include <string.h>

#include "format/table.h"
#include "profile/states.h"

#define DEFAULT_CUTOFF 0.0001
#define CLASS_MARK "[new "

/* HPROF's own first numbers. */
enum {
	FIRST_THREAD = 200001,
	FIRST_TRACE = 300001
};

enum table {
	CPU_SAMPLES,
	CPU_TIME,
	MONITOR_TIME,
	SITES
};

struct report {
	const struct view *view;
	FILE *out;
	enum table table;
	/* Value indexes: what the rows are ranked by, then others, -1 where the profile lacks one.
	 */
	int ranked, counted, objects, bytes, live_objects, live_bytes;
	int64_t total;
	GPtrArray *rows;
	char *date;
};

/* Calls, waits or collections: how often the time was spent. */
static int find_count(const struct profile *profile)
{
	for (unsigned i = 0; i < profile->value_count; i++)
		if (g_str_equal(profile->value_types[i].unit, "count"))
			return (int)i;
	return -1;
}

static void pick_table(struct report *report)
{
	const struct profile *profile = report->view->profile;
	int time = profile_find_value(profile, "time");

	report->objects = profile_find_value(profile, "objects");
	report->bytes = profile_find_value(profile, "bytes");
	report->live_objects = profile_find_value(profile, "live_objects");
	report->live_bytes =
		report->live_objects < 0 ? -1 : profile_find_value(profile, "live_bytes");
	report->ranked = report->counted = (int)report->view->value_index;
	if (report->objects >= 0) {
		report->table = SITES;
		report->counted = report->bytes >= 0 ? report->bytes : report->objects;
		report->ranked = report->live_bytes >= 0 ? report->live_bytes : report->counted;
	} else if (time >= 0) {
		bool waits =
			g_str_equal(profile->event, "lock") || g_str_equal(profile->event, "gvl");

		report->table = waits ? MONITOR_TIME : CPU_TIME;
		report->ranked = time;
		report->counted = find_count(profile);
	}
}

static gint heaviest_first(gconstpointer left, gconstpointer right, gpointer index)
{
	const struct view_row *a = *(struct view_row *const *)left,
			      *b = *(struct view_row *const *)right;

	return ORDER(b->values[*(int *)index], a->values[*(int *)index]);
}

/* Allocation sites of which nothing is live still show if they allocated enough. */
static void pick_rows(struct report *report)
{
	const struct view *view = report->view;
	int also = report->table == SITES ? report->counted : report->ranked;
	int64_t also_total = 0;

	for (guint i = 0; i < view->rows->len; i++) {
		report->total += view_row(view, i)->values[report->ranked];
		also_total += view_row(view, i)->values[also];
	}

	int64_t floor = table_floor_of(view, report->total, DEFAULT_CUTOFF);
	int64_t also_floor = table_floor_of(view, also_total, DEFAULT_CUTOFF);

	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);

		if (row->values[report->ranked] >= floor || row->values[also] >= also_floor)
			g_ptr_array_add(report->rows, (void *)row);
	}
	g_ptr_array_sort_with_data(report->rows, heaviest_first, &report->ranked);
	g_ptr_array_set_size(report->rows,
			     (gint)MIN(report->rows->len, table_limit(view, G_MAXUINT)));
}

static char *quotable(const char *name)
{
	return g_strdelimit(printable(name), "\"", '\'');
}

static void write_threads(const struct report *report)
{
	for (guint i = 0; i < report->view->profile->threads->len; i++) {
		const struct thread *thread = profile_thread(report->view->profile, i);
		g_autofree char *name = quotable(thread->name);
		g_autofree char *group = quotable(thread->process_name);

		fprintf(report->out, "THREAD START (obj=%x, id = %u, name=\"%s\", group=\"%s\")\n",
			thread->tid, FIRST_THREAD + i, name, group);
	}
}

static bool is_mark(const struct label *label, const char *start)
{
	return label->frame && label->frame->kind == FRAME_MARK &&
	       g_str_has_prefix(label->text, start) && g_str_has_suffix(label->text, "]");
}

static char *bare_name(const struct label *label)
{
	return label->frame ? printable(label->frame->name) : g_strdup(label->text);
}

static void write_frame(const struct label *label, FILE *out)
{
	const struct frame *frame = label->frame;
	g_autofree char *name = bare_name(label);
	g_autofree char *file = printable(frame->file);

	if (*file && frame->line)
		fprintf(out, "\t%s(%s:%u)\n", name, file, frame->line);
	else if (*file)
		fprintf(out, "\t%s(%s:Unknown line)\n", name, file);
	else if (frame->kind == FRAME_NATIVE || frame->kind == FRAME_KERNEL)
		fprintf(out, "\t%s(Native Method)\n", name);
	else
		fprintf(out, "\t%s(Unknown Source)\n", name);
}

static void write_trace(const struct report *report, guint rank)
{
	const struct view_row *row = report->rows->pdata[rank];
	unsigned written = 0;

	fprintf(report->out, "TRACE %u: (thread=%u)\n", FIRST_TRACE + rank,
		FIRST_THREAD + row->thread);
	for (uint32_t at = row->stack.depth; at-- > 0;) {
		const struct label *label = view_label(report->view, row->stack.frames[at]);

		if (label->frame && !(report->table == SITES && is_mark(label, CLASS_MARK))) {
			write_frame(label, report->out);
			written++;
		}
	}
	if (!written)
		fputs("\t<empty>\n", report->out);
}

static const char *const table_names[] = {
	[CPU_SAMPLES] = "CPU SAMPLES",
	[CPU_TIME] = "CPU TIME (ms)",
	[MONITOR_TIME] = "MONITOR TIME",
	[SITES] = "SITES",
};

static void write_table_head(const struct report *report)
{
	bool live = report->live_bytes >= 0, sized = report->bytes >= 0;
	int64_t total = report->table == CPU_SAMPLES ? report->total : (report->total + 500) / 1000;

	if (report->table == SITES) {
		fprintf(report->out, "SITES BEGIN (ordered by %s %s) %s\n",
			live ? "live" : "allocated", sized ? "bytes" : "objects", report->date);
		fprintf(report->out, "          percent    %s%s stack class\n",
			live ? "      live    " : "", sized ? "      alloc'ed " : "alloc'ed");
		fprintf(report->out, " rank   self  accum %s%s objs trace name\n",
			live ? "    bytes objs " : "", sized ? "    bytes " : "");
		return;
	}
	fprintf(report->out,
		"%s BEGIN (total = %" PRId64 "%s) %s\nrank   self  accum   count trace %s\n",
		table_names[report->table], total, report->table == MONITOR_TIME ? " ms" : "",
		report->date, report->table == MONITOR_TIME ? "monitor" : "method");
}

/* The last column: the class that was allocated or whose monitor was held, or else the code. */
static char *subject_of(const struct report *report, const struct stack *stack)
{
	const char *mark = report->table == SITES ? CLASS_MARK : MONITOR_MARK;
	const struct label *label = NULL;

	for (uint32_t at = stack->depth; at-- > 0;) {
		label = view_label(report->view, stack->frames[at]);
		if (is_mark(label, mark))
			return g_strndup(label->text + strlen(mark),
					 strlen(label->text) - strlen(mark) - 1);
		/* Of a wait or a collection, the leaf says only that it is one. */
		if (report->table == CPU_SAMPLES || !is_mark(label, "["))
			break;
	}
	return report->table == SITES || !label ? g_strdup("<unknown>") : bare_name(label);
}

static void write_row(const struct report *report, guint rank, int64_t accumulated)
{
	const struct view_row *row = report->rows->pdata[rank];
	const int64_t *values = row->values;
	double percent = report->total ? 100 / (double)report->total : 0;
	g_autofree char *subject = subject_of(report, &row->stack);

	fprintf(report->out, "%*u %5.2f%% %5.2f%%", report->table == SITES ? 5 : 4, rank + 1,
		(double)values[report->ranked] * percent, (double)accumulated * percent);
	if (report->table == SITES && report->live_bytes >= 0)
		fprintf(report->out, " %9" PRId64 " %4" PRId64, values[report->live_bytes],
			values[report->live_objects]);
	if (report->table == SITES && report->bytes >= 0)
		fprintf(report->out, " %9" PRId64, values[report->bytes]);
	if (report->table == SITES)
		fprintf(report->out, " %5" PRId64, values[report->objects]);
	else
		fprintf(report->out, " %7" PRId64,
			report->counted < 0 ? 0 : values[report->counted]);
	fprintf(report->out, " %5u %s\n", FIRST_TRACE + rank, subject);
}

static bool write_hprof(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GDateTime) start =
		g_date_time_new_from_unix_utc(view->profile->start_ns / 1000000000);
	g_autofree char *date = g_date_time_format(start, "%a %b %_d %H:%M:%S %Y");
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	struct report report = { view, out, .rows = rows, .date = date };
	int64_t accumulated = 0;

	pick_table(&report);
	pick_rows(&report);
	fprintf(out, "JAVA PROFILE 1.0.1, created %s\n\nWritten by wholestack.\n\n--------\n\n",
		date);
	write_threads(&report);
	for (guint rank = 0; rank < rows->len; rank++)
		write_trace(&report, rank);
	write_table_head(&report);
	for (guint rank = 0; rank < rows->len; rank++) {
		accumulated += ((struct view_row *)rows->pdata[rank])->values[report.ranked];
		write_row(&report, rank, accumulated);
	}
	fprintf(out, "%s END\n", table_names[report.table]);
	return true;
}

const struct format hprof_format = {
	.name = "hprof",
	.patterns = { "*.hprof.txt" },
	.keeps_lines = true,
	.is_table = true,
	.hides_stubs = true,
	.split = SPLIT_LINES | SPLIT_THREADS | SPLIT_VALUES,
	.write = write_hprof,
};
