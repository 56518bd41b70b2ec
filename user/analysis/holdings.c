#include "analysis/holdings.h"

#include <string.h>

#include "view/weights.h"

/* Rows are ordered by their labels, so those with a common start follow one another. */
struct rows {
	guint start, end;
	int64_t value;
};

static struct rows rows_like(const struct view *view, guint start, guint end, uint32_t depth)
{
	const struct stack *first = &view_row(view, start)->stack;
	struct rows rows = { start, start };

	while (rows.end < end &&
	       stack_shared_depth(first, &view_row(view, rows.end)->stack) >= depth)
		rows.value += view_row(view, rows.end++)->value;
	return rows;
}

/* Those of the holder at this depth that has the most. A leaf is no holder. */
static struct rows heaviest_below(const struct view *view, struct rows all, uint32_t depth)
{
	struct rows heaviest = { 0 };

	for (guint at = all.start; at < all.end;) {
		struct rows rows = view_row(view, at)->stack.depth > depth + 1
					   ? rows_like(view, at, all.end, depth + 1)
					   : (struct rows){ at, at + 1 };

		if (rows.value > heaviest.value)
			heaviest = rows;
		at = rows.end;
	}
	return heaviest;
}

static uint32_t leaf_of(const struct view_row *row)
{
	return row->stack.frames[row->stack.depth - 1];
}

/* sums has a zero for each label, before and after. */
static void find_main_class(const struct view *view, struct rows rows, int64_t *sums,
			    struct holding *holding)
{
	holding->main_class = leaf_of(view_row(view, rows.start));
	for (guint at = rows.start; at < rows.end; at++) {
		uint32_t leaf = leaf_of(view_row(view, at));

		sums[leaf] += view_row(view, at)->value;
		if (sums[leaf] > sums[holding->main_class])
			holding->main_class = leaf;
	}
	for (guint at = rows.start; at < rows.end; at++) {
		const struct view_row *row = view_row(view, at);

		sums[leaf_of(row)] = 0;
		holding->main_objects +=
			leaf_of(row) == holding->main_class ? row->values[HEAP_OBJECTS] : 0;
	}
}

static struct holding describe(const struct view *view, struct rows rows, uint32_t root_depth,
			       int64_t *sums)
{
	struct holding holding = { .root_depth = root_depth,
				   .depth = root_depth,
				   .value = rows.value };

	for (struct rows below;
	     (below = heaviest_below(view, rows, holding.depth)).value > holding.value / 2;
	     holding.depth++)
		rows = below;
	holding.labels = view_row(view, rows.start)->stack.frames;
	find_main_class(view, rows, sums, &holding);
	return holding;
}

static gint heaviest_root_first(gconstpointer left, gconstpointer right)
{
	return ORDER(((const struct holding *)right)->value, ((const struct holding *)left)->value);
}

static GArray *list_roots(const struct view *view)
{
	GArray *roots = g_array_new(FALSE, FALSE, sizeof(struct holding));
	g_autofree int64_t *sums = g_new0(int64_t, view->labels->len + 1);

	for (guint at = 0; at < view->rows->len;) {
		uint32_t depth = holder_depth(view, view_row(view, at));
		struct rows rows = rows_like(view, at, view->rows->len, depth);
		struct holding holding = describe(view, rows, depth, sums);

		if (holding.value)
			g_array_append_val(roots, holding);
		at = rows.end;
	}
	g_array_sort(roots, heaviest_root_first);
	return roots;
}

char *class_of_leaf(const struct label *leaf)
{
	size_t start = strlen(LIVE_MARK);

	return g_str_has_prefix(leaf->text, LIVE_MARK) && g_str_has_suffix(leaf->text, "]")
		       ? g_strndup(leaf->text + start, strlen(leaf->text) - start - 1)
		       : g_strdup(leaf->text);
}

static void class_clear(gpointer share)
{
	g_free((char *)((struct share *)share)->name);
}

static GArray *list_classes(const struct view *view)
{
	GArray *classes = g_array_new(FALSE, FALSE, sizeof(struct share));
	g_autofree struct weight *weights = weigh_labels(view, view->value_index);

	g_array_set_clear_func(classes, class_clear);
	qsort(weights, view->labels->len, sizeof(*weights), by_self_weight);
	for (guint i = 0; i < view->labels->len && weights[i].self; i++)
		g_array_append_vals(
			classes,
			&(struct share){ class_of_leaf(view_label(view, weights[i].label)),
					 weights[i].self },
			1);
	return classes;
}

struct holdings *holdings_new(const struct view *view)
{
	struct view_options options = view->options;
	struct holdings *holdings = g_new(struct holdings, 1);

	options.split = SPLIT_VALUES;
	options.lines = false;
	holdings->view = view_new(view->profile, &options);
	holdings->roots = list_roots(holdings->view);
	holdings->classes = list_classes(holdings->view);
	holdings->facts = heap_facts_in_all(view->profile);
	return holdings;
}

void holdings_free(struct holdings *holdings)
{
	g_array_unref(holdings->roots);
	g_array_unref(holdings->classes);
	view_free(holdings->view);
	g_free(holdings);
}

char *holding_spell(const struct holdings *holdings, const struct holding *holding, uint32_t from,
		    uint32_t depth)
{
	GString *text = g_string_new(NULL);

	for (uint32_t at = from; at < depth; at++)
		g_string_append_printf(text, "%s%s", text->len ? " > " : "",
				       view_label(holdings->view, holding->labels[at])->text);
	return g_string_free(text, FALSE);
}

char *holding_name(const struct holdings *holdings, const struct holding *holding)
{
	bool skips_process = !view_label(holdings->view, holding->labels[0])->frame &&
			     !has_several_processes(holdings->view);
	/* Objects that a mark holds directly have their leaf for a root. */
	bool skips_leaf = holding->labels[holding->root_depth - 1] == holding->main_class &&
			  holding->root_depth > skips_process + 1U;

	return holding_spell(holdings, holding, skips_process, holding->root_depth - skips_leaf);
}
