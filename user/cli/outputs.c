#include "cli/outputs.h"

#include <signal.h>
#include <unistd.h>

#include "cli/output_file.h"

struct output {
	const struct format *format;
	struct output_file *file;
};

void add_output_options(GOptionContext *context, struct outputs *outputs)
{
	const GOptionEntry entries[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &outputs->paths,
		  "Write to FILE, in the format its name picks; - is stdout; may be repeated",
		  "FILE" },
		{ "format", 'f', 0, G_OPTION_ARG_STRING, &outputs->format_name,
		  "Write FORMAT, whatever the name", "FORMAT" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_add_main_entries(context, entries, NULL);
}

static void output_free(gpointer output)
{
	output_file_free(((struct output *)output)->file);
	g_free(output);
}

static const struct format *pick_format(const struct outputs *outputs, const char *path,
					GError **error)
{
	if (outputs->format_name)
		return format_named(outputs->format_name, error);
	if (g_str_equal(path, "-"))
		return isatty(STDOUT_FILENO) ? &top_format : &folded_format;
	return format_for_path(path, error);
}

bool outputs_open(struct outputs *outputs, GError **error)
{
	outputs->opened = g_ptr_array_new_with_free_func(output_free);
	if (!outputs->paths)
		outputs->paths = g_strsplit("-", " ", 1);
	for (char **path = outputs->paths; *path; path++) {
		struct output output = { .format = pick_format(outputs, *path, error) };

		if (!output.format || !(output.file = output_file_open(*path, error)))
			return false;
		g_ptr_array_add(outputs->opened, g_memdup2(&output, sizeof(output)));
	}
	return true;
}

bool outputs_use_stdout(const struct outputs *outputs)
{
	return g_strv_contains((const char *const *)outputs->paths, "-");
}

bool outputs_keep_lines(const struct outputs *outputs)
{
	for (guint i = 0; i < outputs->opened->len; i++)
		if (((struct output *)outputs->opened->pdata[i])->format->keeps_lines)
			return true;
	return false;
}

bool outputs_write(struct outputs *outputs, const struct profile *profile,
		   const struct view_options *options, GError **error)
{
	g_autoptr(View) view = view_new(profile, options);
	bool written = true;

	/* A closed pipe must not cost the other outputs. */
	signal(SIGPIPE, SIG_IGN);
	for (guint i = 0; i < outputs->opened->len; i++) {
		struct output *output = outputs->opened->pdata[i];
		GError **first = written ? error : NULL;

		if (!output->format->write(view, output_file_stream(output->file), first) ||
		    !output_file_commit(output->file, first))
			written = false;
	}
	return written;
}

void outputs_clear(struct outputs *outputs)
{
	g_strfreev(outputs->paths);
	g_free(outputs->format_name);
	g_clear_pointer(&outputs->opened, g_ptr_array_unref);
}
