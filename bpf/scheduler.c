/* The triggers for waits: the scheduler's tracepoints, and a clock for the time between. */
#include "clocks.h"
#include "sample.h"
#include "task_state.h"

static __always_inline u64 current_task(void)
{
	return bpf_get_current_task();
}

/* Sets the state of the wait that has just begun. False if a runtime might have known better. */
static __always_inline bool judge_wait(struct thread_clock *clock, u32 flags)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u32 state = flags & INSPECT_INTERRUPTED ? STATE_RUNNABLE : state_off_cpu(task);
	bool ambiguous = is_ambiguous_call(system_call_of(task)), bound = false;

	/* Most switches of most threads end here, without a read of user memory. */
	if (ambiguous || clock->gvl.thread || flags & WAIT_WANTS_SUBJECT)
		bound = inspect_current(clock, state, flags);
	else
		clock->wait = (struct wait){ .state = state, .phase = GVL_NONE };
	clock->span.state = clock->wait.state;
	clock->span.subject = clock->wait.subject;
	return bound || !ambiguous;
}

static __always_inline bool wants_stack(const struct thread_clock *clock)
{
	u32 states = clock_settings.states;

	return states >> clock->span.state & 1 ||
	       (clock->wait.flags & WAIT_MAY_QUEUE && states >> STATE_GVL & 1) ||
	       (is_blocked(clock->span.state) && states >> STATE_RUNNABLE & 1);
}

/* Begins the wait of the current thread. True if it is to be walked. */
WALKER int begin_wait(struct thread_clock *clock, u32 flags)
{
	if (!clock)
		return false;
	clock_turn(clock, STATE_RUNNABLE, bpf_ktime_get_ns());
	clock->span.switches = switches_of(bpf_get_current_task_btf());

	/* A walk is also how a process's runtime is found. */
	bool wanted = !judge_wait(clock, flags) || wants_stack(clock);

	clock->calm = wanted && clock_may_walk(clock);
	if (clock->calm)
		return true;
	if (wanted)
		clock_ask_for_walk(clock);
	note_wait(clock, !(flags & INSPECT_INTERRUPTED));
	return false;
}

WALKER int finish_walked_wait(struct thread_clock *clock, u32 end, u32 flags)
{
	if (!clock)
		return 0;
	/* The walk may have found the runtime, and only a wait with a stack needs its subject. */
	if (!clock->wait.thread || clock->span.state == STATE_LOCK)
		judge_wait(clock, flags | WAIT_WANTS_SUBJECT);
	note_wait(clock, !(flags & INSPECT_INTERRUPTED));
	if (end == END_UNKNOWN_FILE && is_blocked(clock->span.state))
		clock->span.flags |= SPAN_UNINSPECTED;
	/* User space can read new files, and pages that are not in memory. */
	if (end == END_UNKNOWN_FILE || end == END_UNREADABLE_STACK || !clock->span.stack)
		clock_ask_for_walk(clock);
	return 0;
}

/* The same frames as those of a sleeping thread, with the tracepoint's own to be cut off. */
WALKER int push_scheduler_frames(struct walk *w)
{
	if (!w)
		return 0;

	long bytes = bpf_get_task_stack(bpf_get_current_task_btf(), w->scratch,
					MAX_SNAPSHOT_KERNEL_FRAMES * sizeof(u64), 0);

	walk_push(w, WITH_FLAGS(RAW_KERNEL, RAW_HIDDEN), 0, 0);
	return push_kernel_frames(w, bytes > 0 ? bytes / sizeof(u64) : 0);
}

/* Gives the clock's span the current thread's stack. An enum walk_end, or -1 if it is no target. */
static __always_inline int walk_for_span(struct thread_clock *clock, void *tick)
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
	clock->span.thread = w->stack.thread;
	clock->span.stack = submit_frames(w);

	int end = w->stack.native_end;

	walk_release(w);
	return end;
}

/* A thread has none if it has just entered the cgroup, or if there was no memory for one. */
static __always_inline struct thread_clock *current_clock(void)
{
	struct thread_clock *clock = find_clock(current_task());

	return clock || !clock_begin(current_task(), STATE_RUNNING, SPAN_FIRST, 0)
		       ? clock
		       : find_clock(current_task());
}

static __always_inline void leave_cpu(u32 flags)
{
	struct thread_clock *clock = current_clock();

	if (!clock)
		return;
	if (bpf_get_current_task_btf()->__state == TASK_DEAD) {
		clock_end(clock, bpf_ktime_get_ns());
	} else if (begin_wait(clock, flags)) {
		int end = walk_for_span(clock, NULL);

		if (end < 0)
			clock_end(clock, bpf_ktime_get_ns());
		else
			finish_walked_wait(clock, end, flags);
	}
}

/* The arguments are: whether the current task was preempted, that task, and the next. */
SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *context)
{
	if (!control.recording)
		return 0;
	leave_cpu(context->args[0] ? INSPECT_INTERRUPTED : 0);

	struct thread_clock *next = find_clock(context->args[2]);

	if (next)
		clock_turn(next, STATE_RUNNING, bpf_ktime_get_ns());
	return 0;
}

SEC("raw_tp/sched_wakeup")
int on_wakeup(struct bpf_raw_tracepoint_args *context)
{
	struct thread_clock *clock = control.recording ? find_clock(context->args[0]) : NULL;

	if (clock && is_blocked(clock->span.state))
		clock_wake(clock, bpf_ktime_get_ns());
	return 0;
}

SEC("raw_tp/sched_wakeup_new")
int on_new_thread(struct bpf_raw_tracepoint_args *context)
{
	clock_begin(context->args[0], STATE_RUNNABLE, 0, 0);
	return 0;
}

/* The recording may have ended by the time that a process's last thread leaves the CPU. */
SEC("raw_tp/sched_process_exit")
int on_thread_exit(struct bpf_raw_tracepoint_args *context)
{
	note_runtime_exit(control.recording ? find_clock(context->args[0]) : NULL);
	return 0;
}

/* A command becomes a target here. Any other thread gets a new name, and perhaps a new id. */
SEC("raw_tp/sched_process_exec")
int on_new_program(struct bpf_raw_tracepoint_args *context)
{
	struct thread_clock *clock = control.recording ? find_clock(context->args[0]) : NULL;

	if (clock)
		clock_end(clock, bpf_ktime_get_ns());
	clock_begin(context->args[0], STATE_RUNNING, 0, 0);
	return 0;
}

SEC("iter/task")
int begin_clocks(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (task)
		clock_begin((u64)untracked(task),
			    task->on_cpu ? STATE_RUNNING : state_off_cpu(task),
			    SPAN_FIRST | SPAN_UNINSPECTED | SPAN_WANTS_WALK, switches_of(task));
	return 0;
}

WALKER int inspect_at_tick(struct thread_clock *clock)
{
	if (!clock)
		return 0;
	inspect_current(clock, STATE_RUNNING, INSPECT_INTERRUPTED);
	return note_wait(clock, false);
}

/* For the events that take no stacks of running threads: it only watches the GVL. */
SEC("perf_event")
int on_gvl_tick(__attribute__((unused)) void *context)
{
	inspect_at_tick(control.recording ? find_clock(current_task()) : NULL);
	return 0;
}

SEC("perf_event")
int on_wall_tick(void *context)
{
	struct thread_clock *clock = control.recording ? current_clock() : NULL;

	if (!clock || clock->span.state != STATE_RUNNING)
		return 0;
	walk_for_span(clock, context);
	inspect_at_tick(clock);
	clock_turn(clock, STATE_RUNNING, bpf_ktime_get_ns());
	return 0;
}
