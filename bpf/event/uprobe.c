/* -e uprobe: counts the calls of a native function, or times the outermost ones. */
#include "event/uprobe.h"
#include "probe/call.h"

static volatile struct call_totals call_totals = { 0 };

struct timed_calls {
	struct open_calls open;
	/* By a call's place. The stack is 0 for one that the interval left out. */
	struct call_key {
		u64 stack, leaf, context;
	} keys[MAX_OPEN_CALLS];
};

DEFINE_PROBE_STATE(timed_calls_of, struct timed_calls)

static __always_inline struct call_key *key_at(struct probe_thread *t, u32 place)
{
	return &timed_calls_of(t)->keys[bounded(place, MAX_OPEN_CALLS)];
}

/* The walk is NULL for a call that is not taken. */
WALKER int begin_timed_call(struct walk *w, struct probe_thread *t)
{
	int place = t ? call_begins(&timed_calls_of(t)->open, t, w) : NO_CALL;

	if (!t)
		return 0;
	t->key.stack = 0;
	if (w && place != NO_CALL)
		probe_submit(w, t, argument_leaf(w, t->arguments[0]));
	if (w)
		probe_release(w, t);
	if (place == NO_CALL)
		return 0;
	*key_at(t, place) = (struct call_key){ t->key.stack, t->key.leaf, t->key.context };
	t->amount = (struct amount){ 1, { 0, settings.interval } };
	__sync_fetch_and_add(&call_totals.begun, t->key.stack != 0);
	probe_count(t);
	/* The work up to here is not the function's. */
	call_at(&timed_calls_of(t)->open, place)->start_ns = bpf_ktime_get_ns();
	return 0;
}

WALKER int end_timed_call(struct probe_thread *t)
{
	u64 now = now_us();
	int place = t ? call_ends(&timed_calls_of(t)->open, t) : NO_CALL;

	if (!t || place == NO_CALL || !key_at(t, place)->stack)
		return 0;

	const struct call_key *key = key_at(t, place);
	s64 elapsed = (s64)(now - call_at(&timed_calls_of(t)->open, place)->start_ns / NS_PER_US);
	s64 scale = settings.interval;
	bool returns = t->role & CALL_RETURNS;

	t->key.stack = key->stack;
	t->key.leaf = key->leaf;
	t->key.context = key->context;
	t->amount = (struct amount){ 0, { elapsed * scale, 0, returns ? scale : 0 } };
	__sync_fetch_and_add(returns ? &call_totals.returned : &call_totals.jumped_away, 1);
	return probe_count(t);
}

SEC("uprobe")
int on_timed_call(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (t && t->role & CALL_ENTERS)
		begin_timed_call(one_in(settings.interval) ? probe_walk(context, t, false) : NULL,
				 t);
	return end_timed_call(t);
}

SEC("uprobe")
int on_uprobe(void *context)
{
	return count_probe_hit(context);
}
