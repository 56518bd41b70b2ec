/* A command's options: GLib's parser, and a warning for a value that a later one replaces. */
#pragma once

#include "base/failure.h"

/*
 * Every option is added through this. One whose values add up is an array, or has "may be repeated"
 * in its help. Callbacks get the data of the context's main group.
 */
void add_options(GOptionContext *context, const GOptionEntry *entries);

/* Parses the options and leaves the operands in argv. A bad option is a usage error. */
bool parse_options(GOptionContext *context, int *argc, char ***argv, GError **error);
