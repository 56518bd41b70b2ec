#include "probe/call.h"

enum {
	/* In the walk at a function's entry. */
	CALLER_FRAME = 1
};

static __always_inline u64 signature_of(const struct probe_thread *t)
{
	return hash_mix(hash_preserved(&t->registers),
			frame_at_entry(&t->registers).return_address) |
	       1;
}

static __always_inline bool is_whole(const struct walk *w)
{
	return w && w->stack.native_end == END_WHOLE;
}

static __always_inline u64 hash_frame_place(const struct raw_frame *frame)
{
	return hash_mix(frame->id, frame->position);
}

struct frame_search {
	const struct walk *w;
	u64 caller;
	bool found;
};

static long try_frame(u32 index, struct frame_search *search)
{
	u64 at = opaque((u64)index + CALLER_FRAME + 1);

	/* The verifier wants 0 or 1, and may take a bool that is read from memory for any byte. */
	if (at >= FRAME_ROOM || hash_frame_place(&search->w->frames[at]) != search->caller)
		return 0;
	search->found = true;
	return 1;
}

/* Whether the thread, at an entry, is still inside that call. */
WALKER int is_inside_call(const struct open_call *call, struct probe_thread *t, struct walk *w)
{
	if (!call || !t || !call->signature ||
	    call->frame.stack_pointer <= t->registers.general[REGISTER_SP] ||
	    !call_is_under_way(&call->frame))
		return false;
	if (!is_whole(w) || !call->caller)
		return true;

	/* The return address may be a leftover, or on another fiber's stack. */
	struct frame_search search = { w, call->caller };

	if (w->stack.native_count > CALLER_FRAME)
		bpf_loop(w->stack.native_count - CALLER_FRAME - 1, try_frame, &search, 0);
	return search.found;
}

WALKER int find_call(struct open_calls *calls, u64 signature)
{
	for (int i = 0; calls && i < MAX_OPEN_CALLS; i++)
		if (calls->at[i].signature == signature)
			return i;
	return NO_CALL;
}

struct entry_search {
	struct open_calls *calls;
	struct probe_thread *t;
	struct walk *w;
	/* A free place, or else that of the oldest call. */
	u64 least_ns;
	int place;
};

static long try_call(u32 index, struct entry_search *search)
{
	const struct open_call *call = call_at(search->calls, index);
	u64 start_ns = call->signature ? call->start_ns : 0;

	if (is_inside_call(call, search->t, search->w)) {
		search->place = NO_CALL;
		return true;
	}
	if (start_ns < search->least_ns) {
		search->least_ns = start_ns;
		search->place = (int)index;
	}
	return false;
}

/* False if the entry is that call going round again. Otherwise its twin was left, unseen. */
static __always_inline bool replace_twin(struct open_call *twin)
{
	if (twin->starts_over) {
		twin->starts_over = false;
		return false;
	}
	twin->signature = 0;
	return true;
}

WALKER int call_begins(struct open_calls *calls, struct probe_thread *t, struct walk *w)
{
	if (!calls || !t || !(t->role & CALL_ENTERS))
		return NO_CALL;

	u64 signature = signature_of(t);
	int twin = find_call(calls, signature);
	struct entry_search search = { calls, t, w, ~0ULL };

	if (twin != NO_CALL && !replace_twin(call_at(calls, twin)))
		return NO_CALL;
	bpf_loop(MAX_OPEN_CALLS, try_call, &search, 0);
	if (search.place == NO_CALL)
		return NO_CALL;
	*call_at(calls, search.place) = (struct open_call){
		signature,
		bpf_ktime_get_ns(),
		frame_at_entry(&t->registers),
		is_whole(w) ? hash_frame_place(&w->frames[CALLER_FRAME]) : 0,
	};
	return search.place;
}

static __always_inline bool leaves_part(const struct probe_thread *t)
{
	u64 part = t->registers.pc - t->arguments[JUMP_OFFSET_IN_PART];

	return t->arguments[JUMP_TARGET] - part >= t->arguments[JUMP_PART_BYTES];
}

WALKER int call_ends(struct open_calls *calls, struct probe_thread *t)
{
	if (!calls || !t || t->role == CALL_ENTERS ||
	    (t->role & CALL_JUMPS_AWAY && !leaves_part(t)))
		return NO_CALL;

	int place = find_call(calls, signature_of(t));

	if (place == NO_CALL)
		return NO_CALL;
	if (t->role & CALL_STARTS_OVER) {
		call_at(calls, place)->starts_over = true;
		return NO_CALL;
	}
	call_at(calls, place)->signature = 0;
	return place;
}
