/* What a thread is doing at one moment, as far as the kernel and its runtime tell. */
#pragma once

#include "types.h"

enum thread_state {
	STATE_RUNNING,
	/* Queued for a CPU. */
	STATE_RUNNABLE,
	STATE_SLEEP,
	STATE_IO,
	STATE_LOCK,
	STATE_GVL,
	THREAD_STATES,
};

enum {
	/* As a set, with a bit for each. */
	ALL_STATES = (1 << THREAD_STATES) - 1
};

enum {
	NO_SYSTEM_CALL = -1
};

/* What a system call means for a thread that waits in it. */
enum call_kind {
	CALL_OTHER,
	CALL_SELECT,
	CALL_POLL,
	CALL_FUTEX,
	CALL_SLEEP,
};

/* A thread goes round the first three in this order. */
enum gvl_phase {
	GVL_HELD,
	GVL_RELEASED,
	GVL_READY,
	GVL_PHASES,
	GVL_NONE = GVL_PHASES,
};

/* The first three are the phases that a thread leaves with them. */
enum gvl_event {
	GVL_SUSPENDED = GVL_HELD,
	GVL_BECAME_READY = GVL_RELEASED,
	GVL_RESUMED = GVL_READY,
	GVL_STARTED,
	GVL_EXITED,
	GVL_EVENTS,
};

enum wait_flag {
	/* Set by the caller: the runtime is to name the subject. */
	WAIT_WANTS_SUBJECT = 1 << 0,
	/* Whoever wakes it will first put it in the GVL's queue, which the kernel does not see. */
	WAIT_MAY_QUEUE = 1 << 1,
	/* It will hold the GVL when it wakes. */
	WAIT_ENDS_WITH_GVL = 1 << 2,
	/* The phase is known well enough to count its changes. */
	WAIT_COUNTS_PHASES = 1 << 3,
};

struct wait {
	/* The word that the thread's system call waits on, or 0. */
	u64 futex;
	/* The runtime's own id for this thread. */
	u64 thread;
	/* That of the thread that holds what it waits for, or something for the runtime's `holds`.
	 */
	u64 holder;
	/* If this differs between two looks, the thread has held the GVL between them. */
	u64 place;
	/* 0, or a symbol whose first part is the class of the monitor. */
	u64 subject;
	/* 0, or the holder of a pthread mutex, as the process's own PID namespace knows it. */
	u32 holder_tid;
	u8 state;
	u8 phase;
	u8 flags;
};

static inline bool is_blocked(u32 state)
{
	return state > STATE_RUNNABLE;
}
