#pragma once

#include <stdio.h>

#include "view/view.h"

/* The field `endpoints` of the page's data, after a comma. */
void page_write_endpoints(const struct view *view, FILE *out);
