/* A view's labels as the page has them: each is a site, which is a line of a function in a file. */
#pragma once

#include "format/format.h"

/* Writes the members "functions", "files" and "sites". In a diff each label is a function. */
void page_write_sites(const struct view *view, FILE *out);
