/* How much of a view each label accounts for. */
#pragma once

#include "view/view.h"

struct weight {
	uint32_t label;
	/* The stacks that end in it, and those that hold it, each counted once. */
	int64_t self, total;
};

/* Both give an array by label id, which the caller frees. */
struct weight *weigh_labels(const struct view *view, unsigned value_index);
/* A function's lines all count towards its first label. */
struct weight *weigh_functions(const struct view *view, unsigned value_index);

/* For qsort: by self and then total, or the other way round. Ties go by the label's text. */
int by_self_weight(const void *left, const void *right);
int by_total_weight(const void *left, const void *right);
