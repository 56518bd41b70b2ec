/*
 * The scheduler's account of a thread. Its life is cut into slices, each in one state. The slices
 * that have a stack, or are long, go to user space; the others are only added up.
 */
#pragma once

#include "raw_stack.h"
#include "wait.h"

enum {
	MAX_THREADS = 65536,
	/* Lengths go up by fours from 65 µs, so that short waits never stand in for long ones. */
	LENGTH_CLASSES = 6,
	FIRST_CLASS_SHIFT = 16,
	LONG_SLICE_NS = 1 << 20,
	/* How long user space keeps an eye on a thread, once it has been asked to. */
	WATCH_NS = 500000000,
};

/* Read-only, set before the programs load. */
struct wait_settings {
	/* A bit for each enum thread_state whose stacks are wanted. */
	u32 states;
	u32 timeline;
	/* A wait for I/O gets a subject. */
	u32 names_peers;
};

static inline u32 length_class(u32 state, u64 ns)
{
	u32 class = 0;

	for (u32 i = 0; i < LENGTH_CLASSES - 1; i++)
		class += ns >> (FIRST_CLASS_SHIFT + 2 * i) != 0;
	return state == STATE_RUNNING ? 0 : class;
}

enum slice_news {
	SLICE_ENDED,
	/* The slice has begun without a stack, which user space may take if it lasts. */
	SLICE_TO_WATCH,
	/* The record is the thread's whole thread_times. */
	THREAD_ENDED,
	/* From user space: the stack, subject and state that it found for the wait with these
	 * switches. */
	SLICE_WALKED,
};

enum slice_flag {
	/* It has no stack, or one that user space could better. */
	SLICE_WANTS_WALK = 1 << 0,
	/* Its state was judged without the runtime. */
	SLICE_UNINSPECTED = 1 << 1,
	/* It was under way when the thread was first seen. */
	SLICE_FIRST = 1 << 2,
};

struct slice_sum {
	u64 ns;
	u64 slices;
};

/* Laid out as a record of the ring buffer. Times are on the monotonic clock. */
struct raw_slice {
	u32 type;
	u16 news;
	u8 state;
	u8 flags;
	/* The key of its thread_times, and an id that no other thread will have. */
	u64 task;
	u64 id;
	struct raw_thread thread;
	u64 start;
	u64 end;
	/* The thread's count of context switches. It is the same for all the slices of one wait. */
	u64 switches;
	/* Each may be 0. */
	u64 stack;
	u64 subject;
	/* The thread_times's sum for this state and length, as the slice was sent. */
	struct slice_sum unsent;
};

/* How often something has happened lately. */
struct recent_rate {
	u32 era;
	u32 level;
};

/* What is known of the runtime's thread that a native one is running. */
struct gvl_history {
	/* Those of the last look that found such a thread. */
	u64 thread;
	u64 place;
	u8 phase;
	/* Its enum wait_flag, if it was going to sleep. */
	u8 slept;
	/* Any thread that is found from now on is new. */
	u8 seen_empty;
	u32 events[GVL_EVENTS];
};

struct thread_times {
	/* The one that is under way. */
	struct raw_slice slice;
	/* Since the thread was first seen. All time on a CPU is in here, and is never taken out. */
	struct slice_sum unsent[THREAD_STATES][LENGTH_CLASSES];
	/* When another thread saw this one, asleep, in the queue for the GVL; or 0. */
	u64 queued_at;
	u64 watched_until;
	/* When it last looked at that queue, or got the CPU. */
	u64 looked_at;
	/* What it is known by in runtime_threads, or 0. */
	u64 registered;
	/* The kernel's own id for its process. */
	u32 process;
	/* Its last wait was walked, so that a timeline can afford all its slices. */
	u32 calm;
	struct recent_rate rates[THREAD_STATES];
	/* The last inspection. */
	struct wait wait;
	struct gvl_history gvl;
};

/* Leads to the key of a thread_times. */
struct runtime_thread {
	u64 process;
	u64 thread;
};
