/* One page that works offline: the files in page/, around the view as JSON. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "format/json.h"
#include "format/table.h"
#include "format/varint.h"
#include "profile/languages.h"

/* Defines `name` as the text of the files, one after another. */
#define EMBED(name, files)                                                                         \
	__asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection");                \
	extern const char name[] __attribute__((visibility("hidden")))
#define PAGE_FILE(name) ".incbin \"user/format/page/" name "\"\n"

EMBED(page_style, PAGE_FILE("page.css"));
EMBED(page_body, PAGE_FILE("body.html"));
EMBED(page_script, PAGE_FILE("stacks.js") PAGE_FILE("colours.js") PAGE_FILE("flame.js")
			   PAGE_FILE("table.js") PAGE_FILE("page.js") PAGE_FILE("input.js"));

/* What a label is coloured by. Another tool's profile names no language. */
static const char *category(const struct frame *frame)
{
	static const char *const kinds[] = {
		[FRAME_LANGUAGE] = "code",
		[FRAME_NATIVE] = "native",
		[FRAME_KERNEL] = "kernel",
		[FRAME_MARK] = "mark",
	};

	if (!frame)
		return "process";
	if (frame->kind == FRAME_LANGUAGE && *frame->module &&
	    !frame->module[strspn(frame->module, G_CSET_a_2_z)])
		return frame->module;
	return frame->flags & FRAME_JIT ? "jit" : kinds[frame->kind];
}

static void write_text(const char *before, const char *text, FILE *out)
{
	g_autofree char *shown = printable(text);

	fputs(before, out);
	json_write_string(shown, out);
}

static void write_labels(const struct view *view, FILE *out)
{
	fputs(",\n\"labels\":[", out);
	for (guint i = 0; i < view->labels->len; i++) {
		const struct frame *frame = view_label(view, i)->frame;

		write_text(i ? ",\n[" : "[", view_label(view, i)->text, out);
		write_text(",", category(frame), out);
		write_text(",", !frame ? "" : *frame->file ? frame->file : frame->module, out);
		fputs(frame && view_frame_is_nameless(frame, &view->options) ? ",true]" : "]", out);
	}
	fputc(']', out);
}

static void write_threads(const struct profile *profile, FILE *out)
{
	fputs(",\n\"threads\":[", out);
	for (guint i = 0; i < profile->threads->len; i++) {
		const struct thread *thread = profile_thread(profile, i);

		write_text(i ? ",\n{\"process\":" : "{\"process\":", thread->process_name, out);
		write_text(",\"name\":", thread->name, out);
		fprintf(out, ",\"pid\":%u,\"tid\":%u}", thread->pid, thread->tid);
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

/* Base64 of varints. A row is: labels shared with the last, new ones, those, thread, values. */
static void write_rows(const struct view *view, bool is_diff, FILE *out)
{
	size_t room = ((size_t)view->depth + 5) * MAX_VARINT_BYTES;
	g_autofree uint8_t *bytes = g_malloc(room);
	g_autofree char *text = g_malloc(2 * room);
	struct stack last = { 0 };
	int state = 0, saved = 0;
	uint64_t frames = 0;

	fputs(",\n\"rows\":\"", out);
	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);
		uint32_t shared = stack_shared_depth(&last, &row->stack);
		uint8_t *end = put_varint(put_varint(bytes, shared), row->stack.depth - shared);

		for (uint32_t at = shared; at < row->stack.depth; at++)
			end = put_varint(end, row->stack.frames[at]);
		end = put_varint(put_varint(end, row->thread), row->value);
		if (is_diff)
			end = put_varint(end, row->values[AFTER]);
		fwrite_unlocked(
			text, 1,
			g_base64_encode_step(bytes, end - bytes, FALSE, text, &state, &saved), out);
		last = row->stack;
		frames += last.depth;
	}
	fwrite(text, 1, g_base64_encode_close(FALSE, text, &state, &saved), out);
	fprintf(out, "\",\"rowCount\":%u,\"frameCount\":%" PRIu64, view->rows->len, frames);
}

static void write_changes(const struct diff *diff, FILE *out)
{
	fputs(",\n\"changes\":[", out);
	for (guint i = 0; i < diff->view->labels->len; i++) {
		const struct change *change = leading_change(&diff->changes[i]);

		fprintf(out, "%s{\"real\":%s,\"growth\":", i ? ",\n" : "",
			change->verdict == NOISE ? "false" : "true");
		/* JSON has no infinity, but this reads as one. */
		if (isinf(change->growth))
			fputs("1e999}", out);
		else
			fprintf(out, "%.4g}", change->growth);
	}
	fprintf(out, "],\"scale\":%.4g", diff->scale);
}

static bool write_page(const struct view *view, const struct diff *diff, FILE *out)
{
	const struct profile *profile = view->profile;
	g_autofree char *unit = table_unit(profile, view->value_index);

	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<title>wholestack</title>\n<style>\n%s</style>\n%s"
		"<script id=\"data\" type=\"application/json\">",
		page_style, page_body);
	write_text("{\"event\":", profile->event, out);
	write_text(",\"unit\":", unit, out);
	fprintf(out, ",\"startMs\":%" PRId64 ",\"durationMs\":%" PRId64 ",\"valueNs\":%" PRId64,
		profile->start_ns / 1000000, profile->duration_ns / 1000000,
		profile_value_ns(profile, view->value_index));
	write_labels(view, out);
	write_threads(profile, out);
	write_hues(out);
	write_rows(view, diff, out);
	if (diff)
		write_changes(diff, out);
	fprintf(out, "}</script>\n<script>\n%s</script>\n</html>\n", page_script);
	return true;
}

static bool write_html(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	return write_page(view, NULL, out);
}

static bool write_html_diff(const struct diff *diff, FILE *out, G_GNUC_UNUSED GError **error)
{
	return write_page(diff->view, diff, out);
}

const struct format html_format = {
	.name = "html",
	.patterns = { "*.html" },
	.split = SPLIT_THREADS,
	.write = write_html,
	.write_diff = write_html_diff,
};
