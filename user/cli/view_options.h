/* The VIEW options, which every command that shows stacks takes. */
#pragma once

#include "view/view.h"

/* Parsing the context fills in the options. Call it before adding other main entries. */
void add_view_options(GOptionContext *context, struct view_options *options);
/* The same, but only the options that shape a single stack. */
void add_stack_options(GOptionContext *context, struct view_options *options);

/* Compiles an option's regular expression. An earlier one in *pattern stays as an alternative. */
bool parse_pattern(const char *option, const char *text, GRegex **pattern, GError **error);
/* As --frames spells it. */
const char *view_frames_name(enum view_frames frames);
