/* A view's rows as the page has them. model/callees.js reads their stacks. */
#pragma once

#include <stdio.h>

#include "view/view.h"

/* Writes the element that holds them, and gives the number of frames in all. */
uint64_t page_write_rows(const struct view *view, FILE *out);
