/* The VIEW options, which every command that shows stacks takes. */
#pragma once

#include "profile/view.h"

/* Parsing the context fills in the options. Call it before adding other main entries. */
void add_view_options(GOptionContext *context, struct view_options *options);
