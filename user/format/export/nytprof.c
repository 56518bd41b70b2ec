/* Devel::NYTProf's file format 5.0. One tick is one of the value, so that totals stay the same. */
#include <math.h>
#include <string.h>

#include "format/format.h"
#include "view/call_graph.h"
#include "view/call_tree.h"

enum tag {
	PROCESS_START = 'P',
	PROCESS_END = 'p',
	NEW_FILE = '@',
	SOURCE_LINE = 'S',
	SUB_INFO = 's',
	SUB_CALLERS = 'c',
	SUB_RETURN = '<',
	LINE_TIME = '+',
	STRING = '\'',
};

enum {
	PID = 1,
	/* NYTP_FIDf_VIA_STMT and NYTP_FIDf_HAS_SRC */
	FILE_HAS_STATEMENTS = 0x2,
	FILE_HAS_SOURCE = 0x10,
	DEFAULT_TICKS_PER_SECOND = 1000000,
	/* The readers keep an array by line number. */
	MAX_LINE = 1000000,
};

/* A line's time comes in records of 31 bits, which must not become too many. */
#define MAX_TICKS (INT64_C(1) << 52)

struct file {
	uint32_t id;
	/* For a made-up file, which has a line for each function without source: its lines so far.
	 */
	uint32_t made_lines;
};

/* What each label is in NYTProf's terms. */
struct place {
	char *name;
	uint32_t file, line;
};

struct writer {
	const struct view *view;
	FILE *out;
	double ticks_per_second;
	struct call_graph *graph;
	struct place *places;
	GHashTable *files, *names;
};

static void put_number(uint32_t number, FILE *out)
{
	static const uint8_t prefixes[] = { 0x00, 0x80, 0xc0, 0xe0, 0xff };
	unsigned more = 0;

	while (more < 4 && number >> (7 * (more + 1)))
		more++;
	putc_unlocked(prefixes[more] | (more < 4 ? number >> (8 * more) : 0), out);
	while (more--)
		putc_unlocked((int)(number >> (8 * more) & 0xff), out);
}

static void put_doubles(const double *numbers, size_t count, FILE *out)
{
	fwrite_unlocked(numbers, sizeof(*numbers), count, out);
}

static void put_string(const char *text, FILE *out)
{
	size_t length = strlen(text);

	putc_unlocked(STRING, out);
	put_number(length, out);
	fwrite_unlocked(text, 1, length, out);
}

static void put_record(enum tag tag, const uint32_t *numbers, size_t count, FILE *out)
{
	putc_unlocked(tag, out);
	for (size_t i = 0; i < count; i++)
		put_number(numbers[i], out);
}

/* A tag and the integers that follow it. */
#define RECORD(out, tag, ...)                                                                      \
	put_record(tag, (uint32_t[]){ __VA_ARGS__ },                                               \
		   sizeof((uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t), out)

/* nytprofhtml puts names into its pages unescaped, and nytprofcalls joins them with semicolons. */
static char *harmless(const char *name)
{
	g_autofree char *plain = printable(name);
	GString *text = g_string_new(g_strdelimit(plain, ";", ':'));

	g_string_replace(text, "<", "‹", 0);
	g_string_replace(text, ">", "›", 0);
	g_string_replace(text, "\"", "″", 0);
	g_string_replace(text, "'", "′", 0);
	return g_string_free(text, FALSE);
}

static const char *package_of(const struct frame *frame)
{
	if (!frame)
		return "process";
	if (frame->kind == FRAME_KERNEL)
		return "kernel";
	return frame->kind == FRAME_NATIVE ? "native" : "main";
}

/* A sub needs a package, and a name that no other has. */
static char *name_sub(struct writer *writer, const struct label *label)
{
	g_autofree char *text = harmless(label->text);
	g_autofree char *name = strstr(text, "::")
					? g_strdup(text)
					: g_strconcat(package_of(label->frame), "::", text, NULL);
	guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(writer->names, name)) + 1;

	g_hash_table_insert(writer->names, g_strdup(name), GUINT_TO_POINTER(uses));
	return uses == 1 ? g_steal_pointer(&name) : g_strdup_printf("%s ‹%u›", name, uses);
}

static struct file *put_file(struct writer *writer, const char *path, bool made_up)
{
	struct file *file = g_hash_table_lookup(writer->files, path);

	if (file)
		return file;
	file = g_memdup2(&(struct file){ g_hash_table_size(writer->files) + 1 }, sizeof(*file));
	g_hash_table_insert(writer->files, g_strdup(path), file);
	RECORD(writer->out, NEW_FILE, file->id, 0, 0,
	       FILE_HAS_STATEMENTS | (made_up ? FILE_HAS_SOURCE : 0), 0, 0);
	put_string(path, writer->out);
	if (made_up) {
		file->made_lines++;
		RECORD(writer->out, SOURCE_LINE, file->id, file->made_lines);
		put_string("# The frames that have no source file, one on each line.", writer->out);
	}
	return file;
}

static void put_sub(struct writer *writer, uint32_t function, uint32_t end)
{
	const struct label *label = view_label(writer->view, function);
	bool made_up = !label->frame || !*frame_source(label->frame);
	g_autofree char *path = made_up ? g_strdup_printf("[%s]", package_of(label->frame))
					: harmless(frame_source(label->frame));
	struct file *file = put_file(writer, path, made_up);
	char *name = name_sub(writer, label);
	uint32_t first =
		made_up ? ++file->made_lines
			: CLAMP(label->frame->first_line ?: label->frame->line, 1, MAX_LINE);
	uint32_t last = first;

	if (made_up) {
		RECORD(writer->out, SOURCE_LINE, file->id, first);
		put_string(name, writer->out);
	}
	for (uint32_t site = function; site < end; site++) {
		uint32_t line = made_up ? first
					: MIN(view_label(writer->view, site)->frame->line ?: first,
					      MAX_LINE);

		writer->places[site] = (struct place){ name, file->id, line };
		last = MAX(last, line);
	}
	RECORD(writer->out, SUB_INFO, file->id);
	put_string(name, writer->out);
	put_number(first, writer->out);
	put_number(last, writer->out);
}

static void put_call(struct writer *writer, const struct place *from, const struct call *call)
{
	double seconds[] = { (double)call->outermost, (double)call->self,
			     (double)(call->total - call->outermost) };

	for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++)
		seconds[i] /= writer->ticks_per_second;
	RECORD(writer->out, SUB_CALLERS, from->file, from->line);
	put_string(from->name, writer->out);
	put_number(CLAMP(call->count, 1, UINT32_MAX), writer->out);
	put_doubles(seconds, G_N_ELEMENTS(seconds), writer->out);
	put_number(call->total > call->outermost, writer->out);
	put_string(writer->places[call->callee].name, writer->out);
}

static void put_site(struct writer *writer, uint32_t site)
{
	const struct call_graph *graph = writer->graph;
	const struct place *place = &writer->places[site];

	for (int64_t left = graph->sites[site].self; left > 0; left -= INT32_MAX)
		RECORD(writer->out, LINE_TIME, MIN(left, INT32_MAX), place->file, place->line);
	for (guint i = graph->first_call[site]; i < graph->first_call[site + 1]; i++)
		put_call(writer, place, &graph->calls[i]);
}

static void put_return(const struct tree_node *node, void *context)
{
	struct writer *writer = context;
	struct place root = writer->places[node->label];

	RECORD(writer->out, SUB_RETURN, node->depth + 1);
	put_doubles((double[]){ (double)node->total, (double)node->self }, 2, writer->out);
	put_string(root.name, writer->out);
	if (node->depth)
		return;

	/* A sub's time is the sum over its callers, so a root needs one too. */
	int counted = profile_find_value(writer->view->profile, "calls");
	struct call call = { .callee = node->label,
			     .total = node->total,
			     .self = node->self,
			     .outermost = node->total,
			     .count = node->row && counted >= 0 ? node->row->values[counted] : 0 };

	root.name = "main::RUNTIME";
	put_call(writer, &root, &call);
}

static void put_header(const struct writer *writer, double start)
{
	const struct profile *profile = writer->view->profile;
	g_autofree char *event = harmless(profile->event);

	/* With the calls option and no calls, nytprofhtml fails at its flame graph. */
	fprintf(writer->out,
		"NYTProf 5 0\n:ticks_per_sec=%.0f\n:basetime=%.0f\n:application=wholestack %s%s\n"
		":cumulative_overhead_ticks=0\n:perl_version=5.0.0\n:xs_version=6.12\n:clock_id=1\n:nv_size=%zu\n!calls=%d\n",
		writer->ticks_per_second, start, event,
		profile_find_value(profile, "calls") < 0 ? " (calls were not counted)" : "",
		sizeof(double), writer->view->rows->len > 0);
	RECORD(writer->out, PROCESS_START, PID, 0);
	put_doubles(&start, 1, writer->out);
}

static bool write_nytprof(const struct view *view, FILE *out, GError **error)
{
	int time = view->options.value ? -1 : profile_find_value(view->profile, "time");
	unsigned value_index = time < 0 ? view->value_index : (unsigned)time;
	int64_t tick_ns = profile_value_ns(view->profile, value_index), ticks = 0;
	g_autoptr(CallGraph) graph = call_graph_new(view, value_index);
	g_autofree struct place *places = g_new0(struct place, view->labels->len + 1);
	g_autoptr(GHashTable) files =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct writer writer = {
		view,
		out,
		tick_ns ? MAX(round(1e9 / (double)tick_ns), 1) : DEFAULT_TICKS_PER_SECOND,
		graph,
		places,
		files,
		names
	};
	double start = floor((double)view->profile->start_ns / 1e9);

	for (guint site = 0; site < view->labels->len; site++)
		ticks += graph->sites[site].self;
	if (ticks > MAX_TICKS)
		return failed(error, "the nytprof format cannot hold a total above 2^52");
	put_header(&writer, start);
	/* The readers need a file, even when nothing was sampled. */
	put_file(&writer, "[process]", true);
	for (uint32_t function = 0; function < view->labels->len;
	     function = function_end(view, function))
		put_sub(&writer, function, function_end(view, function));
	for (guint site = 0; site < view->labels->len; site++)
		put_site(&writer, site);
	walk_call_tree(view, value_index, &(struct tree_visitor){ NULL, put_return, &writer });
	/* The readers want a range of time that is not empty, and that all times fit in. */
	RECORD(out, PROCESS_END, PID);
	put_doubles(&(double){ start + (double)ticks / writer.ticks_per_second + 1e-5 }, 1, out);
	for (uint32_t function = 0; function < view->labels->len;
	     function = function_end(view, function))
		g_free(places[function].name);
	return true;
}

const struct format nytprof_format = {
	.name = "nytprof",
	.patterns = { "nytprof*.out" },
	.keeps_lines = true,
	.charges_lines = true,
	.is_binary = true,
	.split = SPLIT_LINES | SPLIT_VALUES,
	.write = write_nytprof,
};
