/* A view as the page's script reads it. types.d.ts describes the data. */
#pragma once

#include "format/format.h"

/* Writes the elements that hold it. The diff is NULL, or the one whose view this is. */
void page_write_data(const struct view *view, const struct diff *diff, FILE *out);
