/* What the scheduler's triggers do to a thread's times. Tasks are untracked addresses. */
#pragma once

#include "sample/maps.h"
#include "thread_times.h"

extern const volatile struct wait_settings wait_settings;

DEFINE_HASH(thread_times, u64, struct thread_times, 0);
DEFINE_HASH(runtime_threads, struct runtime_thread, u64, 0);

static __always_inline struct thread_times *find_times(u64 task)
{
	return bpf_map_lookup_elem(&thread_times, &task);
}

/* slices.c */

/* Gives the task its times, in this state, unless it has one or is no target. True if it is new. */
int times_begin(u64 task, u32 state, u32 flags, u64 switches);
/* Ends the present slice, and begins one in this state. The stack stays if the wait goes on. */
int times_turn(struct thread_times *times, u32 state, u64 now);
/* The wait has its answer, but the thread has yet to get a CPU. */
int times_wake(struct thread_times *times, u64 now);
/* Hands the times over, and deletes them. */
int times_end(struct thread_times *times, u64 now);
/* Whether the wait that has just begun is one of those that can be afforded a walk. */
int times_may_walk(struct thread_times *times);
/* Asks user space to walk the thread, should this wait last. */
int times_ask_for_walk(struct thread_times *times);

/* inspection.c */

enum inspection_flag {
	/* In addition to enum wait_flag. The thread did not choose this moment. */
	INSPECT_INTERRUPTED = 1 << 8,
};

/* Sets times->wait, for the current thread. True if its process has a runtime that is known.
 */
int inspect_current(struct thread_times *times, u32 state, u32 flags);
/* Counts the GVL's events up to times->wait. */
int note_wait(struct thread_times *times, u32 voluntary);
/* The runtime's thread, if there was one, has exited. */
int note_runtime_exit(struct thread_times *times);
