/* The call tree, heaviest branch first. A chain of only children is not indented further. */
#include "format/table.h"
#include "view/call_tree.h"

#define DEFAULT_CUTOFF 0.005

struct branch {
	struct weight weight;
	GSList *children;
	/* Set for printing: how much of the indent its parent drew, and what joins it on. */
	size_t indent;
	const char *joint, *rail;
};

struct pruner {
	int64_t floor;
	/* By depth: the branches whose parent has not been left yet. */
	GSList **orphans;
};

static void keep_if_heavy(const struct tree_node *node, void *context)
{
	struct pruner *pruner = context;

	if (node->total < pruner->floor)
		return;

	struct branch branch = { { node->label, node->self, node->total },
				 g_steal_pointer(&pruner->orphans[node->depth + 1]) };

	pruner->orphans[node->depth] =
		g_slist_prepend(pruner->orphans[node->depth], g_memdup2(&branch, sizeof(branch)));
}

/* Puts the branches in front of those still to print. */
static GSList *queue(GSList *branches, size_t indent, bool drawn, GSList *pending)
{
	branches = g_slist_sort(branches, by_total_weight);
	for (GSList *item = branches; item; item = item->next) {
		struct branch *branch = item->data;

		branch->indent = indent;
		branch->joint = !drawn ? "" : item->next ? "├─ " : "└─ ";
		branch->rail = !drawn ? "" : item->next ? "│  " : "   ";
	}
	return g_slist_concat(branches, pending);
}

static bool write_tree(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autofree GSList **orphans = g_new0(GSList *, view->depth + 1);
	struct pruner pruner = { table_floor(view, DEFAULT_CUTOFF), orphans };
	g_autoptr(GString) indent = g_string_new(NULL);
	unsigned left = table_limit(view, G_MAXUINT);

	walk_call_tree(view, view->value_index,
		       &(struct tree_visitor){ NULL, keep_if_heavy, &pruner });
	table_heading(view, out);
	fputc('\n', out);
	table_title(view, "TOTAL", out);
	table_title(view, "SELF", out);
	fputs(" CALL TREE\n", out);
	for (GSList *pending = queue(orphans[0], 0, orphans[0] && orphans[0]->next, NULL);
	     pending;) {
		g_autofree struct branch *branch = pending->data;
		GSList *children = branch->children;

		g_string_truncate(indent, branch->indent);
		if (left) {
			table_value(view, branch->weight.total, out);
			table_value(view, branch->weight.self, out);
			fprintf(out, " %s%s%s\n", indent->str, branch->joint,
				view_label(view, branch->weight.label)->text);
			left--;
		}
		g_string_append(indent, branch->rail);
		pending = queue(children, indent->len, children && children->next,
				g_slist_delete_link(pending, pending));
	}
	return true;
}

const struct format tree_format = {
	.name = "tree",
	.is_table = true,
	.write = write_tree,
};
