#include "format/page/rows.h"

#include "format/page/numbers.h"

enum {
	RECENT_CALLEES = 4
};

/* Of one label. Most call few others, so a slot stands for the label, and takes only a byte. */
struct callees {
	uint32_t recent[RECENT_CALLEES];
	unsigned added;
};

static uint64_t code_of(struct callees *callees, uint32_t label)
{
	for (unsigned slot = 0; slot < RECENT_CALLEES; slot++)
		if (callees->recent[slot] == label)
			return slot;
	callees->recent[callees->added++ % RECENT_CALLEES] = label;
	return (uint64_t)label + RECENT_CALLEES;
}

/* A row is: how many labels it shares with the last, how many follow, those, thread and values. */
uint64_t page_write_rows(const struct view *view, FILE *out)
{
	g_autofree struct callees *callees = g_new0(struct callees, view->labels->len + 1);
	struct numbers numbers = { out };
	struct stack last = { 0 };
	uint64_t frames = 0;

	fputs("<script id=\"data-rows\" type=\"text/plain\">", out);
	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);
		const uint32_t *labels = row->stack.frames;
		uint32_t shared = stack_shared_depth(&last, &row->stack);

		numbers_add(&numbers, shared);
		numbers_add(&numbers, row->stack.depth - shared);
		for (uint32_t at = shared; at < row->stack.depth; at++)
			numbers_add(&numbers,
				    code_of(&callees[at ? labels[at - 1] : 0], labels[at]));
		numbers_add(&numbers, row->thread);
		for (unsigned value = 0; value < view->profile->value_count; value++)
			numbers_add(&numbers, row->values[value]);
		last = row->stack;
		frames += last.depth;
	}
	numbers_finish(&numbers);
	fputs("</script>\n", out);
	return frames;
}
