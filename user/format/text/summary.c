/* One screen that says where the value went, what stands out, and what to run next. */
#include "format/text/summary.h"

#include <math.h>
#include <string.h>

#include "format/shell.h"
#include "format/text/requests.h"
#include "profile/heaps.h"

#define DEFAULT_CUTOFF 0.01

enum {
	PROGRAM_ROWS = 5,
	ENDPOINT_ROWS = 5,
	DEFAULT_FUNCTIONS = 8,
	LISTED_SHARES = 4,
	LISTED_PIDS = 3,
	/* A longer name pushes its place to the right. */
	WIDEST_NAME = 52,
};

struct summary {
	const struct view *view;
	const struct breakdown *breakdown;
	const struct program_share *busiest;
	FILE *out;
};

static double percent(int64_t part, int64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

static void write_text(const char *text, FILE *out)
{
	g_autofree char *shown = printable(text);

	fputs(shown, out);
}

static uint32_t first_pid(const struct program_share *share)
{
	return g_array_index(share->program->pids, uint32_t, 0);
}

static void write_heading(const struct summary *summary)
{
	const struct breakdown *breakdown = summary->breakdown;

	summary_begin_heading(summary->view, breakdown->total, breakdown->unfiltered_total,
			      summary->out);
	/* Rounded down, so that 100% means every one. Other tools keep no pids, and mark no stacks.
	 */
	if (breakdown->incomplete || (summary->busiest && first_pid(summary->busiest)))
		fprintf(summary->out, "; %.1f%% whole",
			floor(10 *
			      percent(breakdown->total - breakdown->incomplete, breakdown->total)) /
				10);
	fputc('\n', summary->out);
}

static void write_program(const struct program_share *share, FILE *out)
{
	const struct program *program = share->program;
	const GArray *pids = program->pids;

	write_text(*share->name ? share->name : "(no process is named)", out);
	if (program->language && program->entry) {
		fputs(", running ", out);
		write_text(program->entry, out);
	}
	if (!first_pid(share))
		return;
	fprintf(out, " (pid%s", pids->len > 1 ? "s" : "");
	for (guint i = 0; i < MIN(pids->len, LISTED_PIDS); i++)
		fprintf(out, "%s%u", i ? ", " : " ", g_array_index(pids, uint32_t, i));
	if (pids->len > LISTED_PIDS)
		fprintf(out, " and %u more", pids->len - LISTED_PIDS);
	fputc(')', out);
}

static void write_programs(const struct summary *summary)
{
	const GArray *programs = summary->breakdown->programs;
	const struct program_share *shares = (const struct program_share *)programs->data;
	int64_t sum = 0, rest = 0;
	guint count = 0;

	for (; count < programs->len && shares[count].awake; count++) {
		sum += shares[count].awake;
		rest += count < PROGRAM_ROWS ? 0 : shares[count].awake;
	}
	if (count < 2)
		return;
	fprintf(summary->out, "\n%17s  PROCESS\n",
		summary->breakdown->has_states ? "AWAKE" : "SHARE");
	for (guint i = 0; i < MIN(count, PROGRAM_ROWS); i++) {
		fprintf(summary->out, "%10s %5.1f%%  ",
			table_quantity(summary->view, shares[i].awake).text,
			percent(shares[i].awake, sum));
		write_program(&shares[i], summary->out);
		fputc('\n', summary->out);
	}
	if (rest)
		fprintf(summary->out, "%10s %5.1f%%  %u more\n",
			table_quantity(summary->view, rest).text, percent(rest, sum),
			count - PROGRAM_ROWS);
}

static void write_shares(const struct summary *summary, const char *title,
			 const struct share *shares, guint count)
{
	summary_write_shares(title, shares, count, summary->busiest->value, summary->out);
}

static void write_division(const struct summary *summary)
{
	const struct breakdown *all = summary->breakdown;
	const struct program_share *busiest = summary->busiest;
	const struct share states[] = {
		{ "running", all->states[STATE_RUNNING] },
		{ "queued for a CPU", all->states[STATE_RUNNABLE] },
		{ "GVL wait", all->states[STATE_GVL] },
		{ "lock wait", all->states[STATE_LOCK] },
		{ "I/O", all->states[STATE_IO] },
		{ "sleep", all->states[STATE_SLEEP] },
	};
	const struct share parts[] = {
		{ "own code", all->parts[PART_OWN] },  { "libraries", all->parts[PART_LIBRARIES] },
		{ "GC", all->parts[PART_COLLECTOR] },  { "JIT", all->parts[PART_COMPILER] },
		{ "native", all->parts[PART_NATIVE] }, { "kernel", all->parts[PART_KERNEL] },
	};
	g_autofree char *amount =
		table_amount(summary->view->profile, summary->view->value_index, busiest->value);

	fputc('\n', summary->out);
	write_program(busiest, summary->out);
	fprintf(summary->out, ": %s", amount);
	if (busiest->idle)
		fprintf(summary->out, ", without %s of idling",
			table_quantity(summary->view, busiest->idle).text);
	if (busiest->idle_threads)
		fprintf(summary->out, "; %u of its %u threads did nothing else",
			busiest->idle_threads, busiest->threads);
	fputc('\n', summary->out);
	if (all->has_states)
		write_shares(summary, "States:", states, G_N_ELEMENTS(states));
	write_shares(summary, all->has_states ? "Running:" : "Parts:", parts, G_N_ELEMENTS(parts));
	write_shares(summary, "Libraries:", (const struct share *)all->libraries->data,
		     MIN(all->libraries->len, LISTED_SHARES));
	write_shares(summary, "Kinds:", (const struct share *)all->leaves->data,
		     MIN(all->leaves->len, LISTED_SHARES));
}

static gint compare_functions(gconstpointer left, gconstpointer right, gpointer sort)
{
	const struct own_function *a = left, *b = right;

	return (GPOINTER_TO_INT(sort) == SORT_SELF ? ORDER(b->self, a->self) : 0)
		       ?: ORDER(b->total, a->total) ?: ORDER(b->self, a->self) ?: strcmp(a->frame->name, b->frame->name);
}

/* Half the rows go to the heaviest by self, which a ranking by total alone could leave out. */
static GArray *pick_functions(const struct summary *summary)
{
	GArray *all = summary->breakdown->functions;
	GArray *picked = g_array_new(FALSE, FALSE, sizeof(struct own_function));
	enum view_sort sort = summary->view->options.sort ?: SORT_TOTAL;
	guint rows = table_limit(summary->view, DEFAULT_FUNCTIONS);
	guint by_self = MIN(sort == SORT_SELF ? rows : (rows + 1) / 2, all->len);
	int64_t floor = table_floor_of(summary->view, summary->busiest->value, DEFAULT_CUTOFF);
	g_autoptr(GArray) rest = g_array_copy(all);

	g_array_sort_with_data(rest, compare_functions, GINT_TO_POINTER(SORT_SELF));
	while (by_self > 1 && g_array_index(rest, struct own_function, by_self - 1).self < floor)
		by_self--;
	g_array_append_vals(picked, rest->data, by_self);
	g_array_remove_range(rest, 0, by_self);
	g_array_sort_with_data(rest, compare_functions, GINT_TO_POINTER(SORT_TOTAL));
	for (guint i = 0; i < rest->len && picked->len < rows; i++) {
		const struct own_function *function = &g_array_index(rest, struct own_function, i);

		if (!function->only_passes_on && function->total >= floor)
			g_array_append_vals(picked, function, 1);
	}
	g_array_sort_with_data(picked, compare_functions, GINT_TO_POINTER(sort));
	return picked;
}

static void write_function(const struct summary *summary, const struct own_function *function,
			   int width)
{
	const struct frame *frame = function->frame;
	g_autofree char *name = printable(frame->name);
	int64_t whole = summary->busiest->value;

	fprintf(summary->out, "%10s %5.1f%% %5.1f%%%c ",
		table_quantity(summary->view, function->total).text,
		percent(function->total, whole), percent(function->self, whole),
		function->frame == costliest_function(summary->breakdown)->frame ? '*' : ' ');
	write_padded(name, *frame->file ? width : 0, summary->out);
	if (*frame->file)
		fputs("  ", summary->out);
	write_text(frame->file, summary->out);
	if (*frame->file && frame->line)
		fprintf(summary->out, ":%u", frame->line);
	fputc('\n', summary->out);
}

static void write_functions(const struct summary *summary)
{
	g_autoptr(GArray) functions = pick_functions(summary);
	const struct program *program = summary->busiest->program;
	int width = 0;

	if (!functions->len) {
		if (summary->busiest->value)
			fputs("\nNo frame is the application's own. --own-match RE says which are.\n",
			      summary->out);
		return;
	}
	for (guint i = 0; i < functions->len; i++)
		width = MAX(
			width,
			MIN(text_width(
				    g_array_index(functions, struct own_function, i).frame->name),
			    WIDEST_NAME));
	fprintf(summary->out, "\n%17s %6s  OWN FUNCTION, AND ITS HOTTEST LINE\n", "TOTAL", "SELF");
	for (guint i = 0; i < functions->len; i++)
		write_function(summary, &g_array_index(functions, struct own_function, i), width);
	fputs("* costs the most by itself. Self includes the libraries that a function calls.\n",
	      summary->out);
	if (strstr(costliest_function(summary->breakdown)->frame->name, "+0x"))
		fputs("Its file is stripped, so functions go by their offsets: its debug package names them.\n",
		      summary->out);
	if (g_str_equal(summary->view->profile->event, "folded") &&
	    !summary->view->options.own_match)
		fputs("Folded stacks name no files, so nearly every frame counts as own; see --own-match.\n",
		      summary->out);
	if (program->is_library) {
		fputs("All its code is installed as libraries, so ", summary->out);
		write_text(program->entry, summary->out);
		fputs(" is taken as its own; see --own-match.\n", summary->out);
	}
}

/* The view of the whole that suits the event best. */
static const char *overview(const struct summary *summary)
{
	if (request_entries(summary->view->profile) &&
	    !view_picks_requests(&summary->view->options))
		return "-f requests";
	if (profile_find_value(summary->view->profile, "pauses") >= 0)
		return "-f gc";
	return summary->breakdown->has_states &&
			       profile_value_ns(summary->view->profile, summary->view->value_index)
		       ? "-f threads"
		       : "-o profile.html";
}

static void write_next(const struct summary *summary, const GArray *findings)
{
	const struct own_function *costliest = costliest_function(summary->breakdown);
	bool has_command = summary_begin_next(summary->view, findings, first_pid(summary->busiest),
					      NULL, summary->out);

	if (costliest) {
		g_autofree char *pattern = shell_pattern(costliest->saved_name);

		summary_begin_report(summary->view, summary->out);
		fprintf(summary->out, " -f %s --function %s\n",
			*costliest->frame->path == '/' && costliest->frame->line ? "source"
										 : "callers",
			pattern);
	}
	if (!has_command || !costliest || request_entries(summary->view->profile)) {
		summary_begin_report(summary->view, summary->out);
		fprintf(summary->out, " %s\n", overview(summary));
	}
}

static void write_code_summary(const struct view *view, FILE *out)
{
	g_autoptr(Breakdown) breakdown = breakdown_new(view);
	g_autoptr(GArray) findings = find_findings(view, breakdown);
	struct summary summary = { view, breakdown, busiest_program(breakdown), out };

	g_autoptr(GPtrArray) endpoints = find_endpoints(view);

	write_heading(&summary);
	if (endpoints->len)
		write_endpoint_table(view, endpoints, ENDPOINT_ROWS, false, out);
	if (!summary.busiest)
		return;
	write_programs(&summary);
	write_division(&summary);
	write_functions(&summary);
	summary_write_findings(findings, out);
	write_next(&summary, findings);
}

static bool write_summary(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	(profile_is_heap(view->profile) ? write_heap_summary : write_code_summary)(view, out);
	return true;
}

const struct format summary_format = {
	.name = "summary",
	.patterns = { "*.summary.txt" },
	.keeps_lines = true,
	.needs_no_rows = true,
	.is_table = true,
	.has_stable_names = true,
	.write = write_summary,
};
