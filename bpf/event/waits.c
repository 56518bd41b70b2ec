/* The triggers for waits: the scheduler's tracepoints, and a timer for the time between. */
#include "request/peer.h"
#include "sample/sample.h"
#include "sample/task_state.h"
#include "scheduler/scheduler.h"

static __always_inline u64 current_task(void)
{
	return bpf_get_current_task();
}

/* Sets the state of the wait that has just begun. False if a runtime might have known better. */
static __always_inline bool judge_wait(struct thread_times *times, u32 flags)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u32 state = flags & INSPECT_INTERRUPTED ? STATE_RUNNABLE : state_off_cpu(task);
	bool ambiguous = is_ambiguous_call(system_call_of(task)), bound = false;

	/* Most switches of most threads end here, without a read of user memory. */
	if (ambiguous || times->gvl.thread || flags & WAIT_WANTS_SUBJECT)
		bound = inspect_current(times, state, flags);
	else
		times->wait = (struct wait){ .state = state, .phase = GVL_NONE };
	times->slice.state = times->wait.state;
	times->slice.subject = times->wait.subject;
	return bound || !ambiguous;
}

static __always_inline bool wants_stack(const struct thread_times *times)
{
	u32 states = wait_settings.states;

	return states >> times->slice.state & 1 ||
	       (times->wait.flags & WAIT_MAY_QUEUE && states >> STATE_GVL & 1) ||
	       (is_blocked(times->slice.state) && states >> STATE_RUNNABLE & 1);
}

static __always_inline void find_peer(struct thread_times *times)
{
	if (wait_settings.names_peers && times->slice.state == STATE_IO)
		times->slice.subject = name_peer();
}

/* Begins the wait of the current thread. True if it is to be walked. */
static __always_inline int begin_wait(struct thread_times *times, u32 flags)
{
	times_turn(times, STATE_RUNNABLE, bpf_ktime_get_ns());
	times->slice.switches = switches_of(bpf_get_current_task_btf());

	/* A walk is also how a process's runtime is found. */
	bool wanted = !judge_wait(times, flags) || wants_stack(times);

	if (wanted)
		find_peer(times);

	times->calm = wanted && times_may_walk(times);
	if (times->calm)
		return true;
	if (wanted)
		times_ask_for_walk(times);
	note_wait(times, !(flags & INSPECT_INTERRUPTED));
	return false;
}

static __always_inline int finish_walked_wait(struct thread_times *times, u32 end, u32 flags)
{
	/* The walk may have found the runtime, and only a wait with a stack needs its subject. */
	if (!times->wait.thread || times->slice.state == STATE_LOCK) {
		u64 peer = times->slice.state == STATE_IO ? times->slice.subject : 0;

		judge_wait(times, flags | WAIT_WANTS_SUBJECT);
		if (times->slice.state == STATE_IO)
			times->slice.subject = peer;
	}
	note_wait(times, !(flags & INSPECT_INTERRUPTED));
	if (end == END_UNKNOWN_FILE && is_blocked(times->slice.state))
		times->slice.flags |= SLICE_UNINSPECTED;
	/* User space can read new files, and pages that are not in memory. */
	if (end == END_UNKNOWN_FILE || end == END_UNREADABLE_STACK || !times->slice.stack)
		times_ask_for_walk(times);
	return 0;
}

/* The same frames as those of a sleeping thread, with the tracepoint's own to be cut off. */
static __always_inline int push_scheduler_frames(struct walk *w)
{
	long bytes = bpf_get_task_stack(bpf_get_current_task_btf(), w->scratch,
					MAX_SNAPSHOT_KERNEL_FRAMES * sizeof(u64), 0);

	walk_push(w, WITH_FLAGS(RAW_KERNEL, RAW_HIDDEN), 0, 0);
	return push_kernel_frames(w, bytes > 0 ? bytes / sizeof(u64) : 0);
}

/* Gives the slice the current thread's stack. An enum walk_end, or -1 if it is no target. */
static __always_inline int walk_for_slice(struct thread_times *times, void *tick)
{
	struct tracked_process *process = find_target((struct task_struct *)current_task());
	struct walk *w = process ? walk_claim() : NULL;

	if (!w)
		return process || !control.recording ? END_WHOLE : -1;
	walk_reset(w, process->epoch);
	describe_thread((struct task_struct *)current_task(), &w->stack.thread);
	if (tick) {
		long bytes = bpf_get_stack(tick, w->scratch, MAX_KERNEL_FRAMES * sizeof(u64), 0);

		push_kernel_frames(w, bytes > 0 ? bytes / sizeof(u64) : 0);
	} else {
		push_scheduler_frames(w);
	}
	walk_task(w, bpf_get_current_task_btf(), process);
	times->slice.thread = w->stack.thread;
	times->slice.stack = submit_frames(w);

	int end = w->stack.native_end;

	walk_release(w);
	return end;
}

/* A thread has none if it has just entered the cgroup, or if there was no memory for one. */
static __always_inline struct thread_times *current_times(void)
{
	struct thread_times *times = find_times(current_task());

	return times || !times_begin(current_task(), STATE_RUNNING, SLICE_FIRST, 0)
		       ? times
		       : find_times(current_task());
}

static __always_inline void leave_cpu(u32 flags)
{
	struct thread_times *times = current_times();

	if (!times)
		return;
	if (bpf_get_current_task_btf()->__state == TASK_DEAD) {
		times_end(times, bpf_ktime_get_ns());
	} else if (begin_wait(times, flags)) {
		int end = walk_for_slice(times, NULL);

		if (end < 0)
			times_end(times, bpf_ktime_get_ns());
		else
			finish_walked_wait(times, end, flags);
	}
}

/* The arguments are: whether the current task was preempted, that task, and the next. */
SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *context)
{
	if (!control.recording)
		return 0;
	leave_cpu(context->args[0] ? INSPECT_INTERRUPTED : 0);

	struct thread_times *next = find_times(context->args[2]);

	if (next)
		times_turn(next, STATE_RUNNING, bpf_ktime_get_ns());
	return 0;
}

SEC("raw_tp/sched_wakeup")
int on_wakeup(struct bpf_raw_tracepoint_args *context)
{
	struct thread_times *times = control.recording ? find_times(context->args[0]) : NULL;

	if (times && is_blocked(times->slice.state))
		times_wake(times, bpf_ktime_get_ns());
	return 0;
}

SEC("raw_tp/sched_wakeup_new")
int on_new_thread(struct bpf_raw_tracepoint_args *context)
{
	times_begin(context->args[0], STATE_RUNNABLE, 0, 0);
	return 0;
}

/* The recording may have ended by the time that a process's last thread leaves the CPU. */
SEC("raw_tp/sched_process_exit")
int on_thread_exit(struct bpf_raw_tracepoint_args *context)
{
	note_runtime_exit(control.recording ? find_times(context->args[0]) : NULL);
	return 0;
}

/* A command becomes a target here. Any other thread gets a new name, and perhaps a new id. */
SEC("raw_tp/sched_process_exec")
int on_new_program(struct bpf_raw_tracepoint_args *context)
{
	struct thread_times *times = control.recording ? find_times(context->args[0]) : NULL;

	if (times)
		times_end(times, bpf_ktime_get_ns());
	times_begin(context->args[0], STATE_RUNNING, 0, 0);
	return 0;
}

SEC("iter/task")
int begin_all_times(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (task)
		times_begin((u64)untracked(task),
			    task->on_cpu ? STATE_RUNNING : state_off_cpu(task),
			    SLICE_FIRST | SLICE_UNINSPECTED | SLICE_WANTS_WALK, switches_of(task));
	return 0;
}

WALKER int inspect_at_tick(struct thread_times *times)
{
	if (!times)
		return 0;
	inspect_current(times, STATE_RUNNING, INSPECT_INTERRUPTED);
	return note_wait(times, false);
}

/* For the events that take no stacks of running threads: it only watches the GVL. */
SEC("perf_event")
int on_gvl_tick(__attribute__((unused)) void *context)
{
	inspect_at_tick(control.recording ? find_times(current_task()) : NULL);
	return 0;
}

SEC("perf_event")
int on_wall_tick(void *context)
{
	struct thread_times *times = control.recording ? current_times() : NULL;

	if (!times || times->slice.state != STATE_RUNNING)
		return 0;
	walk_for_slice(times, context);
	inspect_at_tick(times);
	times_turn(times, STATE_RUNNING, bpf_ktime_get_ns());
	return 0;
}
