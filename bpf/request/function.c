/* --request-function: each outermost call of a native function is a request. */
#include "probe/call.h"
#include "request/connection.h"

struct request_calls {
	struct open_calls open;
	/* By a call's place; 0 for none. */
	u64 ids[MAX_OPEN_CALLS];
};

/* For the threads that are in a call. Its key is the epoch and the tid. */
DEFINE_HASH(request_calls, struct address_key, struct request_calls, 0);

/* Too large for the stack. */
static struct request_calls no_calls;

/* A probe's program can be preempted, so this cannot be the CPU's scan. */
WALKER int announce_call(u32 news, u64 id, u32 function)
{
	struct raw_request record = { .news = news, .id = id, .function = function };

	describe_current_thread(bpf_get_current_task_btf(), &record.thread);
	record.at = record.moment = bpf_ktime_get_ns();
	record.answerer = record.thread.tid;
	return send_news(&record, sizeof(record));
}

/* One that an exception has left is known by its place being used again, or its stack. */
WALKER int give_up_if_left(struct request_calls *calls, u32 place, int begun)
{
	if (!calls)
		return 0;

	u64 *id = &calls->ids[bounded(place, MAX_OPEN_CALLS)];
	struct open_call *call = call_at(&calls->open, place);
	bool is_reused = (int)place == begun;

	if (!*id ||
	    (!is_reused && call->signature && call_is_under_way(&call->frame) &&
	     call->frame.stack_pointer != call_at(&calls->open, begun)->frame.stack_pointer))
		return 0;
	announce_call(REQUEST_LOST, *id, 0);
	*id = 0;
	call->signature = is_reused ? call->signature : 0;
	return 0;
}

WALKER int begin_request_call(struct request_calls *calls, struct probe_thread *t, struct walk *w)
{
	int place = calls ? call_begins(&calls->open, t, w) : NO_CALL;

	if (!calls || !t || place == NO_CALL)
		return 0;
	for (u32 i = 0; i < MAX_OPEN_CALLS; i++)
		give_up_if_left(calls, i, place);

	u64 id = hash_mix(bpf_get_current_pid_tgid(), bpf_ktime_get_ns());

	calls->ids[bounded(place, MAX_OPEN_CALLS)] = id;
	return announce_call(REQUEST_BEGAN, id, t->arguments[0]);
}

/* True if the thread is in no call. */
WALKER int end_request_call(struct request_calls *calls, struct probe_thread *t)
{
	int place = calls ? call_ends(&calls->open, t) : NO_CALL;
	u64 any = 0;

	if (!calls)
		return false;
	if (place != NO_CALL) {
		u64 *id = &calls->ids[bounded(place, MAX_OPEN_CALLS)];

		announce_call(REQUEST_ANSWERED, *id, 0);
		*id = 0;
	}
	for (u32 i = 0; i < MAX_OPEN_CALLS; i++)
		any |= calls->ids[i];
	return !any;
}

SEC("uprobe")
int on_request_call(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (!t)
		return 0;

	struct address_key key = { t->epoch, (u32)bpf_get_current_pid_tgid() };

	if (t->role & CALL_ENTERS)
		bpf_map_update_elem(&request_calls, &key, &no_calls, BPF_NOEXIST);

	struct request_calls *calls = bpf_map_lookup_elem(&request_calls, &key);

	if (t->role & CALL_ENTERS) {
		/* Not probe_walk, which would forget the stack that the event has in hand. */
		struct walk *w = walk_current(context, false);

		begin_request_call(calls, t, w);
		if (w)
			walk_release(w);
	}
	if (end_request_call(calls, t))
		bpf_map_delete_elem(&request_calls, &key);
	return 0;
}
