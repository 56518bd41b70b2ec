/* The lines of each chosen function, with what each costs. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/invoker.h"
#include "format/table.h"
#include "view/call_graph.h"

enum {
	DEFAULT_FUNCTIONS = 10,
	CONTEXT_LINES = 2,
	MAX_SOURCE_BYTES = 1 << 24,
};

/* A target chose the path, so it gets none of the profiler's privileges. NULL if unusable. */
static char **read_lines(const char *path, bool *is_forbidden)
{
	int fd = open_as_invoker(path);
	struct stat status;

	*is_forbidden = fd < 0 && errno == EACCES;
	if (fd < 0)
		return NULL;

	size_t size = fstat(fd, &status) || status.st_size > MAX_SOURCE_BYTES ? 0 : status.st_size;
	g_autofree char *text = g_malloc0(size + 1);
	bool is_read = size && read(fd, text, size) > 0;

	close(fd);
	return is_read ? g_strsplit(g_strchomp(text), "\n", -1) : NULL;
}

struct listing {
	const struct view *view;
	FILE *out;
	char **lines;
	uint64_t line_count;
	/* The last line that was written. */
	uint64_t written;
};

/* The weight is NULL for a line that is there for context. */
static void write_line(struct listing *listing, uint64_t number, const struct weight *weight)
{
	bool known = number && number <= listing->line_count;
	g_autoptr(GString) raw = g_string_new(known ? listing->lines[number - 1] : "");

	g_string_replace(raw, "\t", "        ", 0);

	g_autofree char *text = printable(g_strchomp(raw->str));

	if (listing->written && number > listing->written + 1)
		fputs("  ...\n", listing->out);
	if (weight) {
		table_value(listing->view, weight->self, listing->out);
		table_value(listing->view, weight->total, listing->out);
	} else {
		table_title(listing->view, "", listing->out);
		table_title(listing->view, "", listing->out);
	}
	if (number)
		fprintf(listing->out, "%6" G_GUINT64_FORMAT "%s%s\n", number, *text ? "  " : "",
			text);
	else
		fprintf(listing->out, "%6s\n", "?");
	listing->written = number;
}

static void write_context(struct listing *listing, int64_t first, int64_t last)
{
	for (int64_t line = MAX(first, (int64_t)listing->written + 1);
	     line <= MIN(last, (int64_t)listing->line_count); line++)
		write_line(listing, line, NULL);
}

static void write_function(const struct view *view, const struct weight *sites, uint32_t function,
			   FILE *out)
{
	const struct frame *frame = view_label(view, function)->frame;
	const char *path = frame ? frame_source(frame) : "";
	g_autofree char *shown = printable(path);
	bool is_forbidden;
	g_auto(GStrv) lines = read_lines(path, &is_forbidden);
	struct listing listing = { view, out, lines, lines ? g_strv_length(lines) : 0 };
	uint32_t end = function_end(view, function);

	if (!*path) {
		fputs("  its source file is not known\n", out);
		return;
	}
	fprintf(out, "  %s%s\n", shown,
		lines ? ""
		: is_forbidden
			? " (cannot be read here: sources are read with your own rights, not sudo's)"
			: " (cannot be read here)");
	table_title(view, "SELF", out);
	table_title(view, "TOTAL", out);
	fprintf(out, "%6s\n", "LINE");
	for (uint32_t site = function; site < end; site++) {
		int64_t line = view_label(view, site)->frame->line;
		int64_t next = site + 1 < end ? view_label(view, site + 1)->frame->line : INT64_MAX;

		if (frame->first_line < line)
			write_context(&listing, frame->first_line, frame->first_line);
		write_context(&listing, MAX(line - CONTEXT_LINES, frame->first_line), line - 1);
		write_line(&listing, line, &sites[site]);
		if (line)
			write_context(&listing, line + 1, MIN(line + CONTEXT_LINES, next - 1));
	}
}

static bool write_source(const struct view *view, FILE *out, GError **error)
{
	g_autofree struct weight *functions = weigh_functions(view, view->value_index);
	g_autofree struct weight *sites = weigh_labels(view, view->value_index);
	g_autoptr(GArray) subjects = table_subjects(view, functions, error);

	if (!subjects)
		return false;

	g_auto(GStrv) processes = name_processes(view);

	table_heading(view, out);
	for (guint i = 0; i < MIN(subjects->len, table_limit(view, DEFAULT_FUNCTIONS)); i++) {
		const struct weight *subject = &g_array_index(subjects, struct weight, i);

		if (subject->total < table_floor(view, 0))
			break;
		table_subject(view, subject, processes, out);
		write_function(view, sites, subject->label, out);
	}
	return true;
}

const struct format source_format = {
	.name = "source",
	.keeps_lines = true,
	.is_table = true,
	.needs_function = true,
	.split = SPLIT_LINES,
	.write = write_source,
};
