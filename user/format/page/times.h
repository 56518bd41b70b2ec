/* A view's history as the page has it: for each value and each row, the steps that it is in. */
#pragma once

#include <stdio.h>

#include "view/view.h"

/* Writes the element that holds it, which is empty if the profile has no times. */
void page_write_times(const struct view *view, bool is_wanted, FILE *out);
