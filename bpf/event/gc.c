/* The trigger for collections: each pause is timed, and charged to the stack that caused it. */
#include "probe/hit.h"
#include "walk/events.h"

/* By its address, who asked for an operation that another thread has yet to run. */
DEFINE_MAP(operations, BPF_MAP_TYPE_LRU_HASH, 0, struct address_key, sizeof(struct count_key), 0);

/* Moments in microseconds: by the clock, and less the time that the thread was queued for a CPU. */
struct moment {
	s64 wall;
	s64 running;
};

struct collector {
	struct pause pause;
	/* 0 outside a pause, and until marking ends. */
	struct moment start, marked;
	u64 stack_pointer;
	/* The stack of the next pause has been taken, in the frame of that pointer. */
	u32 has_stack;
	/* Who asked for the operation that the thread is running. */
	struct count_key asker;
};

DEFINE_PROBE_STATE(collector_of, struct collector)

static __always_inline u64 queued_ns(void)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();

	return bpf_core_field_exists(task->sched_info.run_delay)
		       ? BPF_CORE_READ(task, sched_info.run_delay)
		       : 0;
}

static __always_inline struct moment this_moment(void)
{
	u64 queued = queued_ns(), now = bpf_ktime_get_ns();

	/* The thread was preempted between the two readings. */
	if (queued != queued_ns()) {
		queued = queued_ns();
		now = bpf_ktime_get_ns();
	}
	return (struct moment){ (s64)(now / NS_PER_US), (s64)((now - queued) / NS_PER_US) };
}

/* The scheduler has a clock of its own, so a short time can come out below 0. */
static __always_inline s64 time_running(const struct moment *from, const struct moment *to)
{
	return to->running > from->running ? to->running - from->running : 0;
}

static __always_inline bool is_nested(struct probe_thread *t)
{
	const struct collector *collector = collector_of(t);

	return collector->start.wall && collector->pause.may_nest &&
	       t->registers.general[REGISTER_SP] < collector->stack_pointer;
}

WALKER int begin_pause(struct probe_thread *t)
{
	struct walk *w = t ? probe_claim(t) : NULL;

	if (!w)
		return 0;

	struct collector *collector = collector_of(t);
	struct pause *pause = &collector->pause;

	__builtin_memcpy(pause->arguments, t->arguments, sizeof(pause->arguments));
	ask_runtime(HAS_PAUSE_BEGIN, 0, begin_pause, w, pause);
	if (collector->asker.stack)
		t->key = collector->asker;
	probe_release(w, t);
	collector->has_stack = false;
	collector->stack_pointer = t->registers.general[REGISTER_SP];
	collector->marked.wall = 0;
	collector->start = this_moment();
	return 0;
}

/* A number that grows with the length, by one for each few percent. */
WALKER u32 length_class(u64 length)
{
	u32 doublings = 0;

	for (; doublings < 40 && length >> doublings >= 2 << LENGTH_CLASS_BITS; doublings++)
		;
	return (doublings << LENGTH_CLASS_BITS) + (u32)(length >> doublings);
}

/* t->amount has the part's time. The symbol has all but its phase. */
WALKER int count_phase(struct walk *w, struct probe_thread *t, u32 phase)
{
	if (!w || !t || !t->key.stack)
		return 0;
	w->symbol.id = 0;
	w->symbol.first_line = w->symbol.first_line >> PHASE_BITS << PHASE_BITS | phase;
	t->key.leaf = symbol_finish(w);
	return add_count(&t->key, &t->amount);
}

static __always_inline bool describe_pause(struct walk *w, struct probe_thread *t)
{
	struct pause *pause = &collector_of(t)->pause;

	symbol_begin(w);
	__builtin_memcpy(pause->end_arguments, t->arguments, sizeof(pause->end_arguments));
	return ask_runtime(HAS_PAUSE_END, false, end_pause, w, pause);
}

WALKER int end_pause(struct probe_thread *t)
{
	struct moment end = this_moment();
	struct walk *w = t && collector_of(t)->start.wall ? probe_claim(t) : NULL;

	if (!w)
		return 0;

	struct collector *collector = collector_of(t);
	const struct moment *start = &collector->start;
	struct moment turn = collector->marked.wall ? collector->marked : end;

	if (describe_pause(w, t)) {
		w->symbol.first_line = length_class(end.wall - start->wall) << PHASE_BITS;
		t->amount =
			(struct amount){ 1,
					 { turn.wall - start->wall, collector->pause.collections, 1,
					   time_running(start, &turn) } };
		count_phase(w, t, collector->pause.phase);
		t->amount = (struct amount){
			0, { end.wall - turn.wall, 0, 0, time_running(&turn, &end) }
		};
		if (collector->marked.wall)
			count_phase(w, t, PHASE_SWEEPING);
	}
	collector->start.wall = 0;
	probe_release(w, t);
	return 0;
}

WALKER int keep_stack(struct walk *w, struct probe_thread *t)
{
	if (!w || !t)
		return 0;
	if (probe_submit(w, t, 0) && t->role == PROBE_OPERATION_ASKED) {
		struct count_key asker = t->key;

		bpf_map_update_elem(&operations, &(struct address_key){ t->epoch, t->arguments[0] },
				    &asker, BPF_ANY);
	}
	collector_of(t)->has_stack = t->role == PROBE_PAUSE_NEAR;
	collector_of(t)->stack_pointer = t->registers.general[REGISTER_SP];
	probe_release(w, t);
	return 0;
}

WALKER int needs_stack(struct probe_thread *t)
{
	if (!t)
		return false;

	const struct collector *collector = collector_of(t);

	if (t->role == PROBE_PAUSE_BEGIN)
		return !collector->asker.stack &&
		       !(collector->has_stack &&
			 collector->stack_pointer == t->registers.general[REGISTER_SP]);
	/* A thread that runs operations may start one of its own, in the middle of a pause. */
	return t->role == PROBE_PAUSE_NEAR ||
	       (t->role == PROBE_OPERATION_ASKED && !collector->pause.runs_operations);
}

WALKER int note_collector_hit(struct probe_thread *t)
{
	if (!t)
		return 0;

	struct collector *collector = collector_of(t);

	if (t->role == PROBE_OPERATION_RUN) {
		struct address_key operation = { t->epoch, t->arguments[0] };
		const struct count_key *asker = bpf_map_lookup_elem(&operations, &operation);

		collector->pause.runs_operations = true;
		collector->asker.stack = 0;
		if (asker)
			collector->asker = *asker;
		bpf_map_delete_elem(&operations, &operation);
	} else if (t->role == PROBE_REASON_ASKED) {
		collector->pause.reason = t->arguments[0];
		collector->pause.reason_name = 0;
	} else if (t->role == PROBE_REASON_NAMED) {
		collector->pause.reason_name = t->arguments[0];
	} else if (t->role == PROBE_PAUSE_MARKED) {
		collector->marked = this_moment();
	} else if (t->role == PROBE_PAUSE_END) {
		end_pause(t);
	} else if (t->role == PROBE_PAUSE_BEGIN) {
		begin_pause(t);
	}
	return 0;
}

SEC("uprobe")
int on_collection(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (!t || is_nested(t))
		return 0;
	if (needs_stack(t))
		keep_stack(probe_walk(context, t, false), t);
	note_collector_hit(t);
	return 0;
}
