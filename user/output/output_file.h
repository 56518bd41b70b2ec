/*
 * A file that is written whole or not at all. Opening it proves that it can be written, and
 * touches no earlier file of that name; committing puts it in place.
 */
#pragma once

#include <stdio.h>

#include "base/failure.h"

struct output_file;

/* "-" is stdout. Under sudo a new file belongs to the user who ran sudo. */
struct output_file *output_file_open(const char *path, GError **error);
/* Replaces nothing: if STEMSUFFIX exists at the commit, the name becomes STEM-2SUFFIX, and so on.
 */
struct output_file *output_file_open_new(const char *stem, const char *suffix, GError **error);
/* The same for a saved profile in the current folder, named after the time. */
struct output_file *output_file_open_dated(GError **error);
/* Only its owner may read it, from the first byte on. Call it before the stream is asked for. */
void output_file_make_private(struct output_file *file);
const char *output_file_path(const struct output_file *file);
FILE *output_file_stream(struct output_file *file);
/* Reports any error that writing to the stream met. */
bool output_file_commit(struct output_file *file, GError **error);
void output_file_free(struct output_file *file);

typedef struct output_file OutputFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_free)
