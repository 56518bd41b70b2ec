/* The trigger for a runtime's allocations. */
#include "event/alloc.h"
#include "probe/hit.h"
#include "walk/events.h"

/* The user gave -i. */
static const volatile u32 alloc_has_interval = 0;

static __always_inline u32 interval_of(const struct probe_thread *t)
{
	return t->is_sparse && !alloc_has_interval ? 1 : settings.interval;
}

WALKER int count_allocation(struct walk *w, struct probe_thread *t)
{
	if (!w || !t)
		return 0;

	u64 klass = t->arguments[0], scale = interval_of(t);
	u64 leaf = ask_runtime(HAS_ALLOCATIONS, 0, allocation_leaf, w, klass, t->arguments[1]);

	t->amount = (struct amount){ 1, { (s64)scale } };
	if (t->role == PROBE_NEW_BYTES) {
		t->amount.values[0] = (s64)(scale * t->arguments[1]);
		t->amount.values[1] = (s64)(scale * t->arguments[1] / (t->arguments[2] ?: 1));
	}
	if (probe_submit(w, t, leaf))
		add_count(&t->key, &t->amount);
	probe_release(w, t);
	return 0;
}

SEC("uprobe")
int on_alloc(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (t && one_in(interval_of(t)))
		count_allocation(probe_walk(context, t, false), t);
	return 0;
}
