#include "view/weights.h"

static struct weight *weigh(const struct view *view, unsigned value_index, bool by_function)
{
	struct weight *weights = g_new0(struct weight, view->labels->len + 1);
	g_autofree uint32_t *owners = g_new(uint32_t, view->labels->len);
	/* The last row that counted towards a total, plus one. */
	g_autofree guint *seen_in = g_new0(guint, view->labels->len);

	for (guint i = 0; i < view->labels->len; i++) {
		weights[i].label = i;
		owners[i] = by_function ? view_label(view, i)->function : i;
	}
	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);
		const struct stack stack = row->stack;
		int64_t value = row->values[value_index];

		weights[owners[stack.frames[stack.depth - 1]]].self += value;
		for (uint32_t at = 0; at < stack.depth; at++) {
			uint32_t owner = owners[stack.frames[at]];

			if (seen_in[owner] != i + 1)
				weights[owner].total += value;
			seen_in[owner] = i + 1;
		}
	}
	return weights;
}

struct weight *weigh_labels(const struct view *view, unsigned value_index)
{
	return weigh(view, value_index, false);
}

struct weight *weigh_functions(const struct view *view, unsigned value_index)
{
	return weigh(view, value_index, true);
}

int by_self_weight(const void *left, const void *right)
{
	const struct weight *a = left, *b = right;

	return ORDER(b->self, a->self) ?: ORDER(b->total, a->total) ?: ORDER(a->label, b->label);
}

int by_total_weight(const void *left, const void *right)
{
	const struct weight *a = left, *b = right;

	return ORDER(b->total, a->total) ?: by_self_weight(a, b);
}
