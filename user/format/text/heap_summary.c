/* The summary of a heap: its size beside the process's, and the roots that keep it alive. */
#include <inttypes.h>

#include "analysis/holdings.h"
#include "format/shell.h"
#include "format/text/summary.h"

#define DEFAULT_CUTOFF 0.01

enum {
	DEFAULT_ROOTS = 6,
	LISTED_CLASSES = 5,
	/* Of a longer chain, the end is shown. */
	WIDEST_CHAIN = 72,
};

static void write_change(const char *title, const struct profile *profile, int64_t before,
			 int64_t after, FILE *out)
{
	fprintf(out, "  %-11s%s", title, quantity_of(profile, HEAP_BYTES, (double)before).text);
	fprintf(out, " before, %s after", quantity_of(profile, HEAP_BYTES, (double)after).text);
	fprintf(out, ": %s %s\n",
		quantity_of(profile, HEAP_BYTES, (double)llabs(after - before)).text,
		after < before ? "less" : "more");
}

static void write_sizes(const struct holdings *holdings, FILE *out)
{
	const struct profile *profile = holdings->view->profile;
	const struct heap_facts *facts = &holdings->facts;

	if (facts->live_before) {
		write_change("Objects:", profile, facts->live_before, facts->live_after, out);
		write_change("Process:", profile, facts->resident_before, facts->resident, out);
		return;
	}
	fprintf(out, "  %-11s%" PRId64 ", of %s\n", "Objects:", profile->totals[HEAP_OBJECTS],
		quantity_of(profile, HEAP_BYTES, (double)profile->totals[HEAP_BYTES]).text);
	if (facts->resident)
		fprintf(out, "  %-11s%s of anonymous memory\n",
			"Process:", quantity_of(profile, HEAP_BYTES, (double)facts->resident).text);
}

static void write_processes(const struct profile *profile, FILE *out)
{
	const struct thread *first = profile_thread(profile, 0);
	g_autofree char *name = printable(first->process_name);

	fprintf(out, "\n%s", name);
	if (first->pid)
		fprintf(out, " (pid %u)", first->pid);
	if (profile->threads->len > 1)
		fprintf(out, " and %u more, together; --pids keeps them apart",
			profile->threads->len - 1);
	fputc('\n', out);
}

static void write_chain(const struct holdings *holdings, const struct holding *root, FILE *out)
{
	g_autofree char *class = class_of_leaf(view_label(holdings->view, root->main_class));
	uint32_t from = root->depth;

	for (int width = 0; from > root->root_depth; from--) {
		width += text_width(view_label(holdings->view, root->labels[from - 1])->text) + 3;
		if (width > WIDEST_CHAIN && from < root->depth)
			break;
	}

	g_autofree char *chain = holding_spell(holdings, root, from, root->depth);

	fprintf(out, "%21s%s%s%s", "", from > root->root_depth ? "… > " : "", chain,
		*chain ? " > " : "");
	if (root->main_objects)
		fprintf(out, "%" PRId64 " %s\n", root->main_objects, class);
	else
		fprintf(out, "larger %s\n", class);
}

static void write_root(const struct holdings *holdings, const struct holding *root, FILE *out)
{
	const struct view *view = holdings->view;
	const struct frame *frame = view_label(view, root->labels[root->root_depth - 1])->frame;
	g_autofree char *name = holding_name(holdings, root);
	g_autofree char *file = printable(frame ? frame->file : "");

	fprintf(out, "%10s %5.1f%%  %s%s%s", table_quantity(view, root->value).text,
		view_percent(view, root->value), name, *file ? "  " : "", file);
	if (frame && *file && frame->line)
		fprintf(out, ":%u", frame->line);
	fputc('\n', out);
	write_chain(holdings, root, out);
}

static void write_roots(const struct holdings *holdings, FILE *out)
{
	const struct view *view = holdings->view;
	const struct holding *roots = (const struct holding *)holdings->roots->data;
	guint count = MIN(holdings->roots->len, table_limit(view, DEFAULT_ROOTS)), shown = 0;
	int64_t rest = view->total;

	fprintf(out, "\n%17s  HOLDER, AND WHERE MOST OF THAT IS\n",
		holdings->facts.live_before ? "GREW BY" : "KEEPS ALIVE");
	for (; shown < count && (!shown || roots[shown].value >= table_floor(view, DEFAULT_CUTOFF));
	     shown++) {
		write_root(holdings, &roots[shown], out);
		rest -= roots[shown].value;
	}
	if (rest)
		fprintf(out, "%10s %5.1f%%  %u more\n", table_quantity(view, rest).text,
			view_percent(view, rest), holdings->roots->len - shown);
}

static void write_next(const struct holdings *holdings, const GArray *findings, FILE *out)
{
	const struct view *view = holdings->view;
	const struct holding *first = (const struct holding *)holdings->roots->data;
	const struct label *root = view_label(view, first->labels[first->root_depth - 1]);
	g_autofree char *pattern = shell_pattern(root->text);

	summary_begin_next(view, findings, profile_thread(view->profile, 0)->pid,
			   holdings->facts.live_before ? NULL : "heap -d 60", out);
	summary_begin_report(view, out);
	fprintf(out, " -f tree --focus %s\n", pattern);
}

void write_heap_summary(const struct view *bare, FILE *out)
{
	g_autoptr(Holdings) holdings = holdings_new(bare);
	g_autoptr(GArray) findings = find_heap_findings(holdings);
	const struct view *view = holdings->view;

	summary_begin_heading(view, view->total, view->unfiltered_total, out);
	fputc('\n', out);
	if (!view->profile->threads->len)
		return;
	write_processes(view->profile, out);
	write_sizes(holdings, out);
	summary_write_shares("Classes:", (const struct share *)holdings->classes->data,
			     MIN(holdings->classes->len, LISTED_CLASSES), view->total, out);
	if (holdings->roots->len)
		write_roots(holdings, out);
	summary_write_findings(findings, out);
	if (holdings->roots->len)
		write_next(holdings, findings, out);
}
