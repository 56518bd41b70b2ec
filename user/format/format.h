/* The output formats. A format is one file in this folder and one row in format.c. */
#pragma once

#include <stdio.h>

#include "diff/diff.h"

struct format {
	const char *name;
	/* Shell patterns for the file names that pick this format. */
	const char *patterns[3];
	/* It holds native frames' lines whatever the view, so a recording must look them up. */
	bool keeps_lines;
	/* With SPLIT_LINES, it still puts lines into names if the view asks for them. */
	bool spells_lines;
	/* It writes the profile itself, and its view has no labels or rows. */
	bool ignores_view;
	/* It reads the samples through the lens of a bare view. */
	bool needs_no_rows;
	bool is_binary;
	/* It honours the view's limit and cutoff. */
	bool is_table;
	/* It ranks functions by their own value: see view_frame_is_nameless. */
	bool skips_nameless;
	/* It is a language's own: see the same in struct view_options. */
	bool charges_lines, hides_stubs;
	/* See stable_names there. */
	bool has_stable_names;
	/* It is about the functions that the view's function pattern picks. */
	bool needs_function;
	/* A recording for it must keep a timeline. */
	bool needs_timeline;
	/* A recording for it must follow requests. */
	bool needs_requests;
	/* It always has their frames, where the profile has requests. */
	bool shows_requests;
	/* Merged inputs must keep their periods for it: see history.h. */
	bool shows_times;
	/* What its view must keep apart: see enum view_split. */
	unsigned split;
	/* A write error is left in the stream, for the caller to find. */
	bool (*write)(const struct view *view, FILE *out, GError **error);
	/* NULL for a format that cannot show a diff. */
	bool (*write_diff)(const struct diff *diff, FILE *out, GError **error);
};

extern const struct format folded_format, top_format, pprof_format, tree_format, callers_format,
	source_format, speedscope_format, stackprof_format, nytprof_format, hprof_format,
	callgrind_format, html_format, gc_format, threads_format, trace_format, summary_format,
	time_format, requests_format;

/* The names and first patterns of all formats. The caller frees the result. */
char *format_list(void);

/* Both fail with a usage error that lists the choices. */
const struct format *format_named(const char *name, GError **error);
const struct format *format_for_path(const char *path, GError **error);

/* Makes the view that the format needs, and writes it. */
bool format_write(const struct format *format, const struct profile *profile,
		  const struct view_options *options, FILE *out, GError **error);
