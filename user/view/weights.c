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

GCompareFunc weight_order(const struct view *view, enum view_sort fallback)
{
	return (view->options.sort ?: fallback) == SORT_SELF ? by_self_weight : by_total_weight;
}

uint32_t holder_depth(const struct view *view, const struct view_row *row)
{
	uint32_t depth = 1;

	for (; depth < row->stack.depth; depth++) {
		const struct frame *frame = view_label(view, row->stack.frames[depth - 1])->frame;

		if (frame && frame->kind != FRAME_MARK)
			break;
	}
	return depth;
}

bool has_several_processes(const struct view *view)
{
	if (!view->rows->len)
		return false;

	uint32_t first = view_row(view, 0)->stack.frames[0];
	uint32_t last = view_row(view, view->rows->len - 1)->stack.frames[0];

	return first != last && !view_label(view, first)->frame && !view_label(view, last)->frame;
}

/* The rows of one process follow one another, so each label needs only the current one's sum. */
struct presence {
	uint32_t process, heaviest;
	/* The last row that counted, plus one. */
	guint seen_in;
	int64_t sum, most;
	unsigned processes;
};

static void add_presence(struct presence *presence, const struct view_row *row)
{
	if (presence->seen_in == row->index + 1)
		return;
	if (!presence->seen_in || presence->process != row->stack.frames[0]) {
		presence->process = row->stack.frames[0];
		presence->sum = 0;
		presence->processes++;
	}
	presence->seen_in = row->index + 1;
	presence->sum += row->value;
	if (presence->sum >= presence->most) {
		presence->most = presence->sum;
		presence->heaviest = presence->process;
	}
}

char **name_processes(const struct view *view)
{
	if (!has_several_processes(view))
		return NULL;

	g_autofree struct presence *presences = g_new0(struct presence, view->labels->len);
	char **names = g_new0(char *, view->labels->len + 1);

	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);

		for (uint32_t at = 0; at < row->stack.depth; at++)
			add_presence(&presences[view_label(view, row->stack.frames[at])->function],
				     row);
	}
	for (guint i = 0; i < view->labels->len; i++) {
		const struct presence *presence = &presences[view_label(view, i)->function];
		const char *name = view_label(view, presence->heaviest)->text;

		names[i] = presence->processes > 1
				   ? g_strdup_printf("%s +%u", name, presence->processes - 1)
				   : g_strdup(name);
	}
	return names;
}
