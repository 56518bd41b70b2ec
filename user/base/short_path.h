/* Source paths as views show them. */
#pragma once

#include <glib.h>

/*
 * The end of the path: what follows the last match of library_folders, which may be NULL; else its
 * last three components. A name such as <internal:array> or (eval at a/b.rb:1) stays whole.
 */
const char *short_path(const char *path, const GRegex *library_folders);
