/* speedscope's own JSON: one sampled profile, with a weight for each stack. */
#include <inttypes.h>

#include "format/format.h"
#include "format/json.h"
#include "format/stack_text.h"

static void write_frame(const struct label *label, bool with_line, FILE *out)
{
	fputs("{\"name\":", out);
	json_write_string(label->text, out);
	if (label->frame && *frame_source(label->frame)) {
		g_autofree char *path = printable(frame_source(label->frame));
		uint32_t line = with_line ? label->frame->line : label->frame->first_line;

		fputs(",\"file\":", out);
		json_write_string(path, out);
		if (line)
			fprintf(out, ",\"line\":%u", line);
	}
	fputc('}', out);
}

static bool write_speedscope(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	static const char *const units[] = { "nanoseconds", "microseconds", "milliseconds",
					     "seconds",     "bytes",        NULL };
	const char *unit = view_value_type(view)->unit;
	g_autofree char *event = printable(view->profile->event);
	GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
	      "\"exporter\":\"wholestack\",\"shared\":{\"frames\":[",
	      out);
	for (guint i = 0; i < view->labels->len; i++) {
		fputs(i ? ",\n" : "\n", out);
		write_frame(view_label(view, i), view->options.lines, out);
		g_ptr_array_add(ids, g_strdup_printf("%u", i));
	}

	g_autoptr(StackText) text = stack_text_new(ids, ',');

	fputs("]},\n\"profiles\":[{\"type\":\"sampled\",\"name\":", out);
	json_write_string(event, out);
	fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRId64 ",\"samples\":[",
		g_strv_contains(units, unit) ? unit : "none", view->total);
	for (guint i = 0; i < view->rows->len; i++) {
		fputs_unlocked(i ? ",\n[" : "\n[", out);
		stack_text_write(text, &view_row(view, i)->stack, out);
		putc_unlocked(']', out);
	}
	fputs("],\n\"weights\":[", out);
	for (guint i = 0; i < view->rows->len; i++)
		write_number(i ? ',' : '\n', view_row(view, i)->value, out);
	fputs("]}]}\n", out);
	return true;
}

const struct format speedscope_format = {
	.name = "speedscope",
	.patterns = { "*.speedscope.json" },
	.write = write_speedscope,
};
