/* Walks the call tree that a view's sorted rows spell out, without building it. */
#pragma once

#include "view/view.h"

struct tree_node {
	uint32_t label;
	/* 0 for a root. Any other node's parent is at node[-1]. */
	uint32_t depth;
	/* The rest is known when the node is left. */
	int64_t self, total;
	/* The row that ends here, or NULL. */
	const struct view_row *row;
	/* The visitor's own. */
	void *data;
};

struct tree_visitor {
	/* Before the node's children, which come in the order of their labels. May be NULL. */
	void (*enter)(struct tree_node *node, void *context);
	void (*leave)(const struct tree_node *node, void *context);
	void *context;
};

void walk_call_tree(const struct view *view, unsigned value_index,
		    const struct tree_visitor *visitor);
