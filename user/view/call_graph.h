/* Who calls whom in a view, and at what cost. A function goes by the id of its first label. */
#pragma once

#include "view/weights.h"

struct call {
	/* The label that calls: with SPLIT_LINES, one line of the caller. */
	uint32_t site;
	uint32_t callee;
	/* The stacks that hold this call, each counted once, and those that end in it. */
	int64_t total, self;
	/* The part of the total in which the callee is not already running. These add up to its
	 * total. */
	int64_t outermost;
	/* From the profile's "calls" value, or 0. */
	int64_t count;
};

struct call_graph {
	/* By label id. */
	struct weight *functions, *sites;
	/* The calls from site i are those from first_call[i] up to first_call[i + 1]. */
	struct call *calls;
	guint *first_call;
};

struct call_graph *call_graph_new(const struct view *view, unsigned value_index);
void call_graph_free(struct call_graph *graph);

/* The id after the last of the function's labels, which follow one another. */
uint32_t function_end(const struct view *view, uint32_t function);

/* The function's calls merged by callee, heaviest first, as struct weight. The caller frees it. */
GArray *call_graph_callees(const struct call_graph *graph, const struct view *view,
			   uint32_t function);

typedef struct call_graph CallGraph;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, call_graph_free)
