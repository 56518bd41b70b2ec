/* The table of endpoints, which the summary shows the top of. */
#pragma once

#include "analysis/endpoints.h"
#include "format/table.h"

void write_endpoint_table(const struct view *view, const GPtrArray *endpoints, guint limit,
			  bool divides_time, FILE *out);
