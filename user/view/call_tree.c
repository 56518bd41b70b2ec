#include "view/call_tree.h"

static void leave_nodes(struct tree_node *path, uint32_t depth, uint32_t kept,
			const struct tree_visitor *visitor)
{
	while (depth-- > kept) {
		visitor->leave(&path[depth], visitor->context);
		if (depth)
			path[depth - 1].total += path[depth].total;
	}
}

void walk_call_tree(const struct view *view, unsigned value_index,
		    const struct tree_visitor *visitor)
{
	g_autofree struct tree_node *path = g_new0(struct tree_node, view->depth + 1);
	struct stack last = { 0 };

	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);
		uint32_t shared = stack_shared_depth(&last, &row->stack);
		struct tree_node *leaf = &path[row->stack.depth - 1];

		leave_nodes(path, last.depth, shared, visitor);
		for (uint32_t at = shared; at < row->stack.depth; at++) {
			path[at] = (struct tree_node){ row->stack.frames[at], at };
			if (visitor->enter)
				visitor->enter(&path[at], visitor->context);
		}
		leaf->row = row;
		leaf->self += row->values[value_index];
		leaf->total += row->values[value_index];
		last = row->stack;
	}
	leave_nodes(path, last.depth, 0, visitor);
}
