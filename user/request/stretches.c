#include "request/stretches.h"

static struct stretch *stretch_at(const GArray *stretches, guint index)
{
	return &g_array_index(stretches, struct stretch, index);
}

static guint count_begun(const GArray *stretches, u64 at)
{
	guint low = 0, high = stretches->len;

	while (low < high) {
		guint middle = (low + high) / 2;

		if (stretch_at(stretches, middle)->from <= at)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

GArray *stretches_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct stretch));
}

struct stretch stretches_last(const GArray *stretches)
{
	return stretches->len ? *stretch_at(stretches, stretches->len - 1) : (struct stretch){ 0 };
}

void stretches_turn(GArray *stretches, u64 at, u64 context)
{
	if (stretches->len && stretches_last(stretches).from >= at)
		stretch_at(stretches, stretches->len - 1)->context = context;
	else
		g_array_append_vals(stretches, &(struct stretch){ at, context }, 1);
}

u64 stretches_find(const GArray *stretches, u64 at, u64 *until)
{
	guint begun = count_begun(stretches, at);

	*until = begun < stretches->len ? stretch_at(stretches, begun)->from : G_MAXUINT64;
	return begun ? stretch_at(stretches, begun - 1)->context : 0;
}

void stretches_replace(GArray *stretches, u64 from, u64 old, u64 context)
{
	guint begun = count_begun(stretches, from);

	if (begun && stretch_at(stretches, begun - 1)->context == old)
		stretch_at(stretches, begun - 1)->context = context;
}

void stretches_forget(GArray *stretches, u64 before)
{
	guint begun = count_begun(stretches, before);

	if (begun > 1)
		g_array_remove_range(stretches, 0, begun - 1);
}
