/* The callgrind format, for KCachegrind and callgrind_annotate. */
#include <inttypes.h>

#include "format/format.h"
#include "view/call_graph.h"

struct writer {
	const struct view *view;
	const struct call_graph *graph;
	FILE *out;
	/* A name is given once, with a number; after that the number alone stands for it. */
	GHashTable *files, *functions;
};

static void write_name(struct writer *writer, const char *key, GHashTable *known, const char *name)
{
	guint id = GPOINTER_TO_UINT(g_hash_table_lookup(known, name));

	if (id) {
		fprintf(writer->out, "%s=(%u)\n", key, id);
		return;
	}

	g_autofree char *text = printable(name);

	id = g_hash_table_size(known) + 1;
	g_hash_table_insert(known, (char *)name, GUINT_TO_POINTER(id));
	fprintf(writer->out, "%s=(%u) %s\n", key, id, *g_strchug(text) ? text : "???");
}

static void write_function(struct writer *writer, const char *file_key, const char *key,
			   uint32_t id)
{
	const struct label *label = view_label(writer->view, id);
	const char *path = label->frame ? frame_source(label->frame) : "";

	write_name(writer, file_key, writer->files, path);
	write_name(writer, key, writer->functions, label->text);
}

static void write_site(struct writer *writer, uint32_t site)
{
	const struct call_graph *graph = writer->graph;
	const struct frame *frame = view_label(writer->view, site)->frame;
	uint32_t line = frame ? frame->line : 0;

	fprintf(writer->out, "%u %" PRId64 "\n", line, graph->sites[site].self);
	for (guint i = graph->first_call[site]; i < graph->first_call[site + 1]; i++) {
		const struct call *call = &graph->calls[i];
		const struct frame *callee = view_label(writer->view, call->callee)->frame;

		write_function(writer, "cfl", "cfn", call->callee);
		/* Readers add up a function's incoming calls, so recursion must not count again. */
		fprintf(writer->out, "calls=%" PRId64 " %u\n%u %" PRId64 "\n", MAX(call->count, 1),
			callee ? callee->first_line : 0, line, call->outermost);
	}
}

static bool write_callgrind(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(CallGraph) graph = call_graph_new(view, view->value_index);
	g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
	struct writer writer = { view, graph, out, files, functions };
	const struct value_type *type = view_value_type(view);
	g_autofree char *event = printable(view->profile->event);
	g_autofree char *cost =
		g_strdup(g_str_equal(type->unit, "count") ? type->name : type->unit);

	g_strcanon(cost, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	fprintf(out,
		"# callgrind format\nversion: 1\ncreator: wholestack\ncmd: %s\n"
		"positions: line\nevents: %s\nsummary: %" PRId64 "\n",
		event, *cost ? cost : "cost", view->total);
	for (uint32_t site = 0; site < view->labels->len; site++) {
		if (view_label(view, site)->function == site) {
			fputc('\n', out);
			write_function(&writer, "fl", "fn", site);
		}
		write_site(&writer, site);
	}
	return true;
}

const struct format callgrind_format = {
	.name = "callgrind",
	.patterns = { "callgrind.*" },
	.keeps_lines = true,
	.split = SPLIT_LINES | SPLIT_VALUES,
	.write = write_callgrind,
};
