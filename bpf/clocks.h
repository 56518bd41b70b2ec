/* What the scheduler's triggers do to a thread's clock. Tasks are untracked addresses. */
#pragma once

#include "thread_clock.h"
#include "walk/walk.h"

extern const volatile struct clock_settings clock_settings;

DEFINE_HASH(thread_clocks, u64, struct thread_clock, 0);
DEFINE_HASH(runtime_threads, struct runtime_thread, u64, 0);

static __always_inline struct thread_clock *find_clock(u64 task)
{
	return bpf_map_lookup_elem(&thread_clocks, &task);
}

/* spans.c */

/* Gives the task a clock, in this state, unless it has one or is no target. True if it is new. */
int clock_begin(u64 task, u32 state, u32 flags, u64 switches);
/* Ends the present span, and begins one in this state. The stack stays if the wait goes on. */
int clock_turn(struct thread_clock *clock, u32 state, u64 now);
/* The wait has its answer, but the thread has yet to get a CPU. */
int clock_wake(struct thread_clock *clock, u64 now);
/* Hands the clock over, and deletes it. */
int clock_end(struct thread_clock *clock, u64 now);
/* Whether the wait that has just begun is one of those that can be afforded a walk. */
int clock_may_walk(struct thread_clock *clock);
/* Asks user space to walk the thread, should this wait last. */
int clock_ask_for_walk(struct thread_clock *clock);

/* inspection.c */

enum inspection_flag {
	/* In addition to enum wait_flag. The thread did not choose this moment. */
	INSPECT_INTERRUPTED = 1 << 8,
};

/* Sets the clock's wait, for the current thread. True if its process has a runtime that is known.
 */
int inspect_current(struct thread_clock *clock, u32 state, u32 flags);
/* Counts the GVL's events up to the clock's wait. */
int note_wait(struct thread_clock *clock, u32 voluntary);
/* The runtime's thread, if there was one, has exited. */
int note_runtime_exit(struct thread_clock *clock);
