/* The JSON form of a stackprof dump, version 1.2. A frame's id is its function's, plus one. */
#include <inttypes.h>

#include "format/format.h"
#include "format/json.h"
#include "format/stack_text.h"
#include "view/call_graph.h"

enum {
	/* Each sample has a time of its own. Past this many they are left out. */
	MAX_TIMED_SAMPLES = 10000000
};

static const char *frame_name(const struct label *label)
{
	static const char *const renamed[][2] = {
		{ "[gc]", "(garbage collection)" },
		{ "[marking]", "(marking)" },
		{ "[sweeping]", "(sweeping)" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
		if (g_str_equal(label->text, renamed[i][0]))
			return renamed[i][1];
	return label->text;
}

static void write_lines(const struct view *view, const struct call_graph *graph, uint32_t function,
			FILE *out)
{
	uint32_t end = function_end(view, function), written = 0;

	for (uint32_t site = function; site < end; site++) {
		const struct frame *frame = view_label(view, site)->frame;

		if (frame && frame->line)
			fprintf(out, "%s\"%u\":[%" PRId64 ",%" PRId64 "]",
				written++ ? "," : ",\"lines\":{", frame->line,
				graph->sites[site].total, graph->sites[site].self);
	}
	if (written)
		fputc('}', out);
}

static void write_frame(const struct view *view, const struct call_graph *graph, uint32_t function,
			FILE *out)
{
	const struct label *label = view_label(view, function);
	g_autoptr(GArray) callees = call_graph_callees(graph, view, function);
	/* stackprof opens a frame's file to list its lines, except for this name. */
	g_autofree char *path =
		printable(label->frame && *frame_source(label->frame) ? frame_source(label->frame)
								      : "<cfunc>");

	fprintf(out, "\"%u\":{\"name\":", function + 1);
	json_write_string(frame_name(label), out);
	fputs(",\"file\":", out);
	json_write_string(path, out);
	if (label->frame && (label->frame->first_line || label->frame->line))
		fprintf(out, ",\"line\":%u", label->frame->first_line ?: label->frame->line);
	fprintf(out, ",\"samples\":%" PRId64 ",\"total_samples\":%" PRId64,
		graph->functions[function].self, graph->functions[function].total);
	for (guint i = 0; i < callees->len; i++) {
		const struct weight *callee = &g_array_index(callees, struct weight, i);

		fprintf(out, "%s\"%u\":%" PRId64, i ? "," : ",\"edges\":{", callee->label + 1,
			callee->total);
	}
	if (callees->len)
		fputc('}', out);
	write_lines(view, graph, function, out);
	fputc('}', out);
}

static void write_raw(const struct view *view, FILE *out)
{
	GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < view->labels->len; i++)
		g_ptr_array_add(ids, g_strdup_printf("%u", view_label(view, i)->function + 1));

	g_autoptr(StackText) text = stack_text_new(ids, ',');

	fputs(",\n\"raw\":[", out);
	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);

		write_number(i ? ',' : '\n', row->stack.depth, out);
		putc_unlocked(',', out);
		stack_text_write(text, &row->stack, out);
		write_number(',', row->value, out);
	}
	fputc(']', out);
}

static const char *mode_of(const struct view *view)
{
	if (g_str_equal(view_value_type(view)->name, "objects"))
		return "object";
	if (g_str_equal(view->profile->event, "cpu") || g_str_equal(view->profile->event, "wall"))
		return view->profile->event;
	return "custom";
}

static bool write_stackprof(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(CallGraph) graph = call_graph_new(view, view->value_index);
	int64_t interval = MAX(profile_value_ns(view->profile, view->value_index) / 1000, 1);
	int64_t in_gc = 0;

	fputs("{\"version\":1.2,\"missed_samples\":0,\"metadata\":{},\"frames\":{", out);
	for (uint32_t function = 0; function < view->labels->len;
	     function = function_end(view, function)) {
		fputs(function ? ",\n" : "\n", out);
		write_frame(view, graph, function, out);
		if (g_str_equal(view_label(view, function)->text, "[gc]"))
			in_gc = graph->functions[function].total;
	}
	fprintf(out,
		"},\n\"mode\":\"%s\",\"interval\":%" PRId64 ",\"samples\":%" PRId64
		",\"gc_samples\":%" PRId64,
		mode_of(view), interval, view->total, in_gc);
	write_raw(view, out);
	if (view->total <= MAX_TIMED_SAMPLES) {
		fputs(",\n\"raw_timestamp_deltas\":[", out);
		for (int64_t i = 0; i < view->total; i++)
			write_number(i ? ',' : '\n', interval, out);
		fputc(']', out);
	}
	fputs("}\n", out);
	return true;
}

const struct format stackprof_format = {
	.name = "stackprof",
	.patterns = { "*.stackprof.json" },
	.keeps_lines = true,
	.charges_lines = true,
	.split = SPLIT_LINES,
	.write = write_stackprof,
};
