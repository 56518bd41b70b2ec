/* Looks into the current thread's runtime for its wait, and the GVL's queue and events.
 */

#include "sample/slot.h"
#include "sample/target.h"
#include "sample/task_state.h"
#include "scheduler/scheduler.h"

enum {
	MAX_QUEUE_STEPS = 256,
	/* In w->scratch, while the queue is gone through. */
	QUEUE_POSITION = 0,
	QUEUE_PROCESS,
	QUEUE_TIME,
};

/* The queue is in order of arrival, so all before a thread that is known to be there are too. */
WALKER int mark_next_queued(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	u64 thread = w->scratch[QUEUE_POSITION] =
		ask_runtime(HAS_GVL_QUEUE, 0, queued_before, w, w->scratch[QUEUE_POSITION]);

	if (!thread)
		return STEP_DONE;

	const u64 *task = bpf_map_lookup_elem(
		&runtime_threads, &(struct runtime_thread){ w->scratch[QUEUE_PROCESS], thread });
	struct thread_times *times = task && thread != w->wait.thread ? find_times(*task) : NULL;

	if (!times || !is_blocked(times->slice.state))
		return STEP_ON;
	if (times->slice.state == STATE_GVL || times->queued_at > times->slice.start)
		return STEP_DONE;
	times->queued_at = w->scratch[QUEUE_TIME] > times->slice.start ? w->scratch[QUEUE_TIME]
								       : times->slice.start + 1;
	return STEP_ON;
}

DEFINE_LOOP(mark_all_queued, mark_next_queued)

/* Whoever is new in the queue was put there by the GVL's holder, since that was last looked at. */
static __always_inline void mark_queued(struct walk *w, struct thread_times *times, u32 flags)
{
	u64 now = bpf_ktime_get_ns();

	w->scratch[QUEUE_POSITION] = 0;
	w->scratch[QUEUE_PROCESS] = times->process;
	w->scratch[QUEUE_TIME] = flags & INSPECT_INTERRUPTED && times->looked_at
					 ? now - (now - times->looked_at) / 2
					 : now;
	times->looked_at = now;
	mark_all_queued(w, MAX_QUEUE_STEPS);
}

WALKER int inspect_current(struct thread_times *times, u32 state, u32 flags)
{
	if (!times)
		return false;

	struct task_struct *task = bpf_get_current_task_btf();
	const struct tracked_process *process =
		bpf_map_lookup_elem(&processes, &(u32){ times->process });
	struct walk *w = process && !(task->flags & PF_EXITING) && task->mm && runs_user_code(task)
				 ? walk_claim()
				 : NULL;

	times->wait = (struct wait){ .state = state, .phase = GVL_NONE };
	if (!w)
		return false;
	walk_reset(w, process->epoch);
	w->address_space = (u64)task->mm;

	bool is_64_bit = copy_user_registers(task, &w->stack.registers);
	bool bound = walk_bind_runtime(w, process->runtimes[0].address);

	inspect_wait(w, state,
		     is_64_bit && state != STATE_RUNNING ? system_call_of(task) : NO_SYSTEM_CALL,
		     flags & WAIT_WANTS_SUBJECT);
	times->wait = w->wait;
	if (w->wait.flags & WAIT_COUNTS_PHASES)
		mark_queued(w, times, flags);
	walk_release(w);
	return bound;
}

static __always_inline void advance_to(struct gvl_history *gvl, u32 phase)
{
	for (u32 i = 0; i < GVL_PHASES - 1 && gvl->phase != phase; i++) {
		u64 left = opaque(gvl->phase);

		if (left >= GVL_PHASES)
			break;
		gvl->events[left]++;
		gvl->phase = (left + 1) % GVL_PHASES;
	}
}

WALKER int note_runtime_exit(struct thread_times *times)
{
	if (!times)
		return 0;
	if (times->registered)
		bpf_map_delete_elem(&runtime_threads,
				    &(struct runtime_thread){ times->process, times->registered });
	times->registered = 0;
	if (!times->gvl.thread)
		return 0;
	advance_to(&times->gvl, GVL_HELD);
	times->gvl.events[GVL_SUSPENDED]++;
	times->gvl.events[GVL_EXITED]++;
	times->gvl.thread = 0;
	return 0;
}

/* A native thread whose runtime's thread has ended may wait a while for another. */
static __always_inline void note_change_of_thread(struct thread_times *times, u64 thread)
{
	struct gvl_history *gvl = &times->gvl;

	gvl->seen_empty |= gvl->thread != 0;
	note_runtime_exit(times);
	gvl->thread = thread;
	gvl->place = times->wait.place;
	gvl->slept = 0;
	gvl->phase = gvl->seen_empty ? GVL_RELEASED : times->wait.phase;
	gvl->events[GVL_STARTED] += thread && gvl->seen_empty;
}

WALKER int note_wait(struct thread_times *times, u32 voluntary)
{
	if (!times)
		return 0;

	const struct wait *wait = &times->wait;
	struct gvl_history *gvl = &times->gvl;
	u64 thread = wait->flags & WAIT_COUNTS_PHASES ? wait->thread : 0;
	/* To the scheduler, losing the CPU on the way back to user space is voluntary too. */
	bool blocked = voluntary && is_blocked(wait->state);

	if (thread && wait->phase == GVL_NONE)
		return 0;
	if (thread != gvl->thread)
		note_change_of_thread(times, thread);
	/* A thread that runs without the GVL may be on its way from one queue to the next. */
	if (!thread || (wait->phase == GVL_RELEASED && !blocked))
		return 0;
	/* Between two sleeps without the GVL it has most likely had it. */
	if (wait->place != gvl->place || gvl->slept & WAIT_ENDS_WITH_GVL ||
	    (gvl->slept && wait->phase == GVL_RELEASED))
		advance_to(gvl, GVL_HELD);
	advance_to(gvl, wait->phase);
	gvl->place = wait->place;
	gvl->slept = blocked ? wait->flags : 0;
	if (wait->flags & WAIT_MAY_QUEUE && times->registered != thread &&
	    !bpf_map_update_elem(&runtime_threads,
				 &(struct runtime_thread){ times->process, thread },
				 &(u64){ times->slice.task }, BPF_ANY))
		times->registered = thread;
	return 0;
}
