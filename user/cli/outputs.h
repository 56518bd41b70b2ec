/* The -o and -f options: where a profile goes, and in which formats. */
#pragma once

#include "format/format.h"

/* Starts zeroed. */
struct outputs {
	char **paths;
	char *format_name;
	char *function_text;
	/* Set it before opening: with no -o on a terminal, a copy is saved under a new name. */
	bool saves_by_default;
	/* Likewise: only formats that can show a diff are accepted. */
	bool are_diffs;

	GRegex *function;
	GPtrArray *opened;
	struct output_file *automatic_copy;
};

void add_output_options(GOptionContext *context, struct outputs *outputs);

/* Picks the formats and opens every file, so that a mistake shows before any work is done. */
bool outputs_open(struct outputs *outputs, GError **error);
bool outputs_use_stdout(const struct outputs *outputs);
bool outputs_need_timeline(const struct outputs *outputs);
bool outputs_need_requests(const struct outputs *outputs);
bool outputs_show_times(const struct outputs *outputs);
bool outputs_are_tables(const struct outputs *outputs);
bool outputs_keep_lines(const struct outputs *outputs);

/* Says so if the profile had no room for some values. Writing it does that too. */
void warn_of_values_left_out(const struct profile *profile);

/* Tries every output, and names each that fails: see add_failure. */
bool outputs_write(struct outputs *outputs, const struct profile *profile,
		   const struct view_options *options, GError **error);
bool outputs_write_diff(struct outputs *outputs, const struct diff *diff, GError **error);
void outputs_clear(struct outputs *outputs);

typedef struct outputs Outputs;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outputs, outputs_clear)
