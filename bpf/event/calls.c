/*
 * The trigger for calls. Each hit walks the thread, and the time until its next hit goes to the
 * stack that it leaves running. So nothing has to be matched up, and recursion, exceptions and
 * fibers cannot put it out of step.
 */
#include "event/calls.h"
#include "probe/hit.h"
#include "walk/events.h"

struct caller {
	/* Since when the stack in the thread's key has been running. */
	u64 since_us;
	/* The latest event of a tracer: its kind, its frame, and the first to hear it. */
	u64 traced[3];
};

DEFINE_PROBE_STATE(caller_of, struct caller)

/* Every tracer hears each event. False for an echo, and for an event of another kind. */
static __always_inline bool interpret_trace(struct probe_thread *t)
{
	u64 *latest = caller_of(t)->traced;
	const u64 *event = t->arguments;
	bool is_call = event[0] == (u32)event[3];

	if ((!is_call && event[0] != event[3] >> 32) ||
	    (event[0] == latest[0] && event[1] == latest[1] && event[2] != latest[2]))
		return false;
	__builtin_memcpy(latest, event, sizeof(caller_of(t)->traced));
	t->role = is_call ? PROBE_CALL : PROBE_RETURN;
	return true;
}

/* Charges the stack that has been running. True if the next one is to be taken. */
WALKER int close_stretch(struct probe_thread *t)
{
	if (!t || (t->role == PROBE_TRACED && !interpret_trace(t)))
		return false;

	struct caller *caller = caller_of(t);

	t->amount =
		(struct amount){ 0,
				 { 0, (s64)((now_us() - caller->since_us) * settings.interval) } };
	probe_count(t);
	t->key.stack = 0;
	return one_in(settings.interval);
}

/* The function has no frame yet, so it takes the place of the native one that is to call it. */
static __always_inline void show_native_callee(struct walk *w, u64 symbol)
{
	w->frames[0] = (struct raw_frame){ symbol, .kind = RAW_LANGUAGE };
}

WALKER int open_stretch(struct walk *w, struct probe_thread *t)
{
	if (!w || !t)
		return 0;

	bool is_call = t->role != PROBE_RETURN;

	if (t->role == PROBE_MAYBE_CALL)
		is_call = ask_runtime(HAS_CALL_SITES, false, starts_call, w, t->arguments[0]);
	if (t->role == PROBE_NATIVE_CALL && w->runtime.place.file && w->stack.native_count)
		show_native_callee(
			w, ask_runtime(HAS_CALL_SITES, 0, native_symbol, w, t->arguments[0]));
	t->amount = (struct amount){ 1, { settings.interval } };
	if (probe_submit(w, t, t->role == PROBE_RETURN ? LEAF_RETURNING : LEAF_RUNNING) && is_call)
		add_count(&t->key, &t->amount);
	probe_release(w, t);
	caller_of(t)->since_us = now_us();
	return 0;
}

SEC("uprobe")
int on_call(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (t && close_stretch(t))
		open_stretch(probe_walk(context, t, false), t);
	return 0;
}
