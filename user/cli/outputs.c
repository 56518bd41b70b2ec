#include "cli/outputs.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/view_options.h"
#include "format/shell.h"
#include "output/output_file.h"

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
		{ "function", 0, 0, G_OPTION_ARG_STRING, &outputs->function_text,
		  "The functions that the callers and source formats are about", "RE" },
		G_OPTION_ENTRY_NULL,
	};

	add_options(context, entries);
}

static void output_free(gpointer output)
{
	output_file_free(((struct output *)output)->file);
	g_free(output);
}

/* Such as /dev/null or /dev/stderr, whose name says nothing. */
static bool is_stream(const char *path)
{
	struct stat status;

	return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
	       (stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode)));
}

static const struct format *pick_format(const struct outputs *outputs, const char *path,
					GError **error)
{
	const struct format *by_name = format_for_path(path, NULL);
	const struct format *asked =
		outputs->format_name ? format_named(outputs->format_name, error) : NULL;

	/* Any table may be called .txt. */
	if (asked && by_name && asked != by_name && !(by_name == &top_format && !asked->is_binary))
		say("warning: %s is named as a %s file, and -f writes it as %s: leave -f out to go by each name",
		    path, by_name->name, asked->name);
	if (outputs->format_name)
		return asked;
	if (g_str_equal(path, "-") && isatty(STDOUT_FILENO))
		return outputs->are_diffs ? &top_format : &summary_format;
	if (!by_name && (g_str_equal(path, "-") || is_stream(path)))
		return &folded_format;
	return format_for_path(path, error);
}

static bool suits(const struct outputs *outputs, const struct format *format, const char *path,
		  GError **error)
{
	if (outputs->are_diffs && !format->write_diff)
		return misused(error, "the %s format cannot show a diff: use top, html or folded",
			       format->name);
	if (format->needs_function && !outputs->function)
		return misused(error, "the %s format needs --function RE", format->name);
	if (format->is_binary && g_str_equal(path, "-") && isatty(STDOUT_FILENO))
		return misused(error, "the %s format is not text: give -o FILE", format->name);
	return true;
}

static bool add_output(struct outputs *outputs, const struct format *format,
		       struct output_file *file)
{
	struct output output = { format, file };

	if (file)
		g_ptr_array_add(outputs->opened, g_memdup2(&output, sizeof(output)));
	return file;
}

static bool open_automatic_copy(struct outputs *outputs, GError **error)
{
	outputs->automatic_copy = output_file_open_dated(error);
	return add_output(outputs, &pprof_format, outputs->automatic_copy);
}

bool outputs_open(struct outputs *outputs, GError **error)
{
	bool needs_copy = outputs->saves_by_default && !outputs->paths && isatty(STDOUT_FILENO);

	outputs->opened = g_ptr_array_new_with_free_func(output_free);
	if (outputs->function_text &&
	    !parse_pattern("--function", outputs->function_text, &outputs->function, error))
		return false;
	if (!outputs->paths)
		outputs->paths = g_strsplit("-", " ", 1);
	for (char **path = outputs->paths; *path; path++) {
		const struct format *format = pick_format(outputs, *path, error);

		if (!format || !suits(outputs, format, *path, error) ||
		    !add_output(outputs, format, output_file_open(*path, error)))
			return false;
	}
	return !needs_copy || open_automatic_copy(outputs, error);
}

bool outputs_use_stdout(const struct outputs *outputs)
{
	return g_strv_contains((const char *const *)outputs->paths, "-");
}

/* Whether any output's format has the flag at this offset. */
static bool any_format(const struct outputs *outputs, size_t flag)
{
	for (guint i = 0; i < outputs->opened->len; i++)
		if (G_STRUCT_MEMBER(bool, ((struct output *)outputs->opened->pdata[i])->format,
				    flag))
			return true;
	return false;
}

bool outputs_need_timeline(const struct outputs *outputs)
{
	return any_format(outputs, offsetof(struct format, needs_timeline));
}

bool outputs_need_requests(const struct outputs *outputs)
{
	return any_format(outputs, offsetof(struct format, needs_requests));
}

bool outputs_show_times(const struct outputs *outputs)
{
	return any_format(outputs, offsetof(struct format, shows_times));
}

bool outputs_keep_lines(const struct outputs *outputs)
{
	return any_format(outputs, offsetof(struct format, keeps_lines));
}

bool outputs_are_tables(const struct outputs *outputs)
{
	for (guint i = 0; i < outputs->opened->len; i++)
		if (!((struct output *)outputs->opened->pdata[i])->format->is_table)
			return false;
	return true;
}

static void warn_of_idle_options(const struct outputs *outputs, const struct view_options *options)
{
	bool has_table = any_format(outputs, offsetof(struct format, is_table));
	bool has_subject = any_format(outputs, offsetof(struct format, needs_function));

	if ((options->limit || options->has_cutoff) && !has_table)
		say("--limit and --cutoff shorten only tables, such as -f top");
	if (options->sort && !has_table)
		say("--sort orders only tables, such as -f top");
	if (outputs->function && !has_subject)
		say("--function is only for -f callers and -f source: --focus picks stacks");
}

void warn_of_values_left_out(const struct profile *profile)
{
	if (profile->values_left_out)
		say("warning: values left out, since a total would pass the limit of 2^62: %" PRIu64,
		    profile->values_left_out);
}

/* The whole profile goes first, so that the others can name its file in the commands they suggest.
 */
static gint saved_first(gconstpointer left, gconstpointer right)
{
	return ORDER((*(struct output *const *)right)->format == &pprof_format,
		     (*(struct output *const *)left)->format == &pprof_format);
}

/* Writes the diff or, if that is NULL, the profile. */
static bool write_all(struct outputs *outputs, const struct diff *diff,
		      const struct profile *profile, struct view_options *options, GError **error)
{
	g_autofree char *saved = NULL;
	bool written = true, has_copy = false;

	g_ptr_array_sort(outputs->opened, saved_first);
	for (guint i = 0; i < outputs->opened->len; i++) {
		struct output *output = outputs->opened->pdata[i];
		FILE *stream = output_file_stream(output->file);
		GError *cause = NULL;
		bool made =
			(diff ? output->format->write_diff(diff, stream, &cause)
			      : format_write(output->format, profile, options, stream, &cause)) &&
			output_file_commit(output->file, &cause);

		written &= made;
		has_copy |= made && output->file == outputs->automatic_copy;
		if (made && output->format == &pprof_format && !options->source && stream != stdout)
			options->source = options->source_at_any_time = saved =
				shell_word(output_file_path(output->file));
		add_failure(error, cause);
	}
	if (has_copy)
		say("saved as %s: 'wholestack report' makes other views of it",
		    output_file_path(outputs->automatic_copy));
	return written;
}

bool outputs_write(struct outputs *outputs, const struct profile *profile,
		   const struct view_options *options, GError **error)
{
	struct view_options own = *options;

	own.function = outputs->function;
	warn_of_idle_options(outputs, options);
	if (options->own && !options->own_match && g_str_equal(profile->event, "folded"))
		say("warning: folded stacks name no files, so --own cannot tell whose a frame is: use --own-match RE");
	warn_of_values_left_out(profile);
	return write_all(outputs, NULL, profile, &own, error);
}

bool outputs_write_diff(struct outputs *outputs, const struct diff *diff, GError **error)
{
	return write_all(outputs, diff, NULL, &diff->view->options, error);
}

void outputs_clear(struct outputs *outputs)
{
	g_strfreev(outputs->paths);
	g_free(outputs->format_name);
	g_free(outputs->function_text);
	g_clear_pointer(&outputs->function, g_regex_unref);
	g_clear_pointer(&outputs->opened, g_ptr_array_unref);
}
