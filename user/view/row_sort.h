/* Orders a view's rows. */
#pragma once

#include "view/view.h"

/* By label ids from the root, a stack before those that extend it; then by thread. */
void sort_rows(struct view_row **rows, size_t count, uint32_t label_count);
