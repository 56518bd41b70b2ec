/* The output formats. A format is one file in this folder and one row in format.c. */
#pragma once

#include <stdio.h>

#include "profile/view.h"

struct format {
	const char *name;
	/* Shell patterns for the file names that pick this format. */
	const char *patterns[3];
	/* It holds native frames' lines whatever the view, so a recording must look them up. */
	bool keeps_lines;
	/* A write error is left in the stream, for the caller to find. */
	bool (*write)(const struct view *view, FILE *out, GError **error);
};

extern const struct format folded_format, top_format;

/* Both fail with a usage error that lists the choices. */
const struct format *format_named(const char *name, GError **error);
const struct format *format_for_path(const char *path, GError **error);
