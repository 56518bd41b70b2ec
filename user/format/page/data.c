#include "format/page/data.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/findings.h"
#include "format/page/requests.h"
#include "format/page/rows.h"
#include "format/page/sites.h"
#include "format/page/text.h"
#include "format/page/times.h"
#include "format/table.h"
#include "profile/languages.h"
#include "profile/states.h"

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

/* JSON has no infinity, but 1e999 reads as one. */
static void write_real(const char *before, double value, FILE *out)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	fputs(before, out);
	fputs(isinf(value) ? "1e999" : g_ascii_formatd(text, sizeof(text), "%.9g", value), out);
}

static void write_recording(const struct view *view, FILE *out)
{
	const struct profile *profile = view->profile;

	page_write_text("\"event\":", profile->event, out);
	fprintf(out,
		",\"startMs\":%" PRId64 ",\"durationMs\":%" PRId64
		",\"hasLines\":%s,\"hasThreadFrames\":%s",
		profile->start_ns / 1000000, profile->duration_ns / 1000000,
		json_bool(view->options.lines && view->options.split & SPLIT_LINES),
		json_bool(view->options.threads));
	write_real(",\"keptShare\":",
		   view->unfiltered_total ? (double)view->total / (double)view->unfiltered_total
					  : 1,
		   out);
}

static void write_values(const struct view *view, const struct diff *diff, FILE *out)
{
	const struct profile *profile = view->profile;

	fprintf(out, ",\n\"firstValue\":%u,\"values\":[", diff ? AFTER : view->value_index);
	for (unsigned i = 0; i < profile->value_count; i++) {
		g_autofree char *words = table_unit(profile, i);

		page_write_text(i ? ",{\"name\":" : "{\"name\":", profile->value_types[i].name,
				out);
		page_write_text(",\"unit\":", profile->value_types[i].unit, out);
		page_write_text(",\"words\":", words, out);
		fprintf(out, ",\"ns\":%" PRId64 "}",
			diff ? diff->value_ns[i] : profile_value_ns(profile, i));
	}
	fputc(']', out);
}

static void write_threads(const struct profile *profile, FILE *out)
{
	fputs(",\n\"threads\":[", out);
	for (guint i = 0; i < profile->threads->len; i++) {
		const struct thread *thread = profile_thread(profile, i);

		page_write_text(i ? ",\n[" : "[", thread->process_name, out);
		fprintf(out, ",%u", thread->pid);
		page_write_text(",", thread->name, out);
		fprintf(out, ",%u]", thread->tid);
	}
	fputc(']', out);
}

static void write_hues(FILE *out)
{
	fputs(",\n\"hues\":[", out);
	for (const struct language *language = languages; language->name; language++)
		fprintf(out, "%s[\"%s\",%u]", language == languages ? "" : ",", language->name,
			language->hue);
	fputc(']', out);
}

static void write_wait_marks(const struct view *view, FILE *out)
{
	bool has_waits = profile_find_value(view->profile, "waits") >= 0;

	/* A timeline adds the stacks of waits to any profile, but with no value. */
	for (guint i = 0; i < view->rows->len && !has_waits; i++) {
		const struct view_row *row = view_row(view, i);
		const struct label *leaf =
			view_label(view, row->stack.frames[row->stack.depth - 1]);

		has_waits = row->value && leaf->frame && leaf->frame->kind == FRAME_MARK &&
			    state_of_leaf(leaf->frame) != STATE_RUNNING;
	}
	fputs(",\n\"waitMarks\":[", out);
	for (int state = STATE_RUNNABLE; has_waits && state < THREAD_STATES; state++)
		page_write_text(state == STATE_RUNNABLE ? "" : ",", state_mark(state), out);
	fputc(']', out);
}

/* A diff has only its warning. */
static void write_findings(const struct view *view, const struct diff *diff, FILE *out)
{
	g_autofree char *warning = diff ? diff_warning(diff) : NULL;
	g_auto(GStrv) findings =
		diff ? g_strdupv((char *[]){ warning, NULL }) : view_findings(view);

	fputs(",\n\"findings\":[", out);
	for (char **finding = findings; *finding; finding++)
		page_write_text(finding == findings ? "" : ",", *finding, out);
	fputc(']', out);
}

/* The diff's own order, except that a function whose own value grew passes those that shrank. */
static void write_ranking(const struct diff *diff, FILE *out)
{
	g_autoptr(GArray) ranking = diff_ranking(diff);
	const char *comma = "";

	fputs(",\n\"ranking\":[", out);
	for (int turn = 0; turn < 2; turn++) {
		bool all_grew = true;

		for (guint i = 0; i < ranking->len; i++) {
			const struct function_change *function =
				&g_array_index(ranking, struct function_change, i);

			all_grew &= leading_change(function)->verdict == GREW;
			if ((all_grew || function->self.verdict == GREW) != (turn == 0))
				continue;
			fprintf(out, "%s%u", comma, function->label);
			comma = ",";
		}
	}
	fputc(']', out);
}

static void write_diff(const struct diff *diff, FILE *out)
{
	static const char *const verdicts[] = {
		[NOISE] = "noise", [GREW] = "grew", [SHRANK] = "shrank"
	};

	fprintf(out, ",\n\"diff\":{\"runs\":[%u,%u]", diff->runs[BEFORE], diff->runs[AFTER]);
	write_real(",\"scale\":", diff->scale * diff->runs[BEFORE] / diff->runs[AFTER], out);
	write_ranking(diff, out);
	fputs(",\n\"changes\":[", out);
	for (guint i = 0; i < diff->view->labels->len; i++) {
		const struct change *change = leading_change(&diff->changes[i]);

		page_write_text(i ? ",\n[" : "[", verdicts[change->verdict], out);
		write_real(",", change->growth, out);
		fputc(']', out);
	}
	fputs("]}", out);
}

void page_write_data(const struct view *view, const struct diff *diff, FILE *out)
{
	uint64_t frames = page_write_rows(view, out);

	/* The periods of a diff are its runs. */
	page_write_times(view, !diff, out);
	fputs("<script id=\"data\" type=\"application/json\">{", out);
	write_recording(view, out);
	fprintf(out, ",\"rowCount\":%u,\"frameCount\":%" PRIu64, view->rows->len, frames);
	write_values(view, diff, out);
	write_findings(view, diff, out);
	write_hues(out);
	write_wait_marks(view, out);
	write_threads(view->profile, out);
	page_write_sites(view, out);
	if (diff)
		write_diff(diff, out);
	else if (view->options.requests)
		page_write_endpoints(view, out);
	fputs("}</script>\n", out);
}
