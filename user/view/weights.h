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

/*
 * By label id, the process that has most of its total, as "puma", or as "puma +2" if two more have
 * some. NULL unless there are several processes. The caller frees it with g_strfreev.
 */
char **name_processes(const struct view *view);

/* The order that the options ask for, or else the given one. */
GCompareFunc weight_order(const struct view *view, enum view_sort fallback);

/* For qsort: by self and then total, or the other way round. Ties go by the label's text. */
int by_self_weight(const void *left, const void *right);
int by_total_weight(const void *left, const void *right);

bool has_several_processes(const struct view *view);
/* In a heap: the number of a row's labels up to and with its root, the first that is no mark. */
uint32_t holder_depth(const struct view *view, const struct view_row *row);
