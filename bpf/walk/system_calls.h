/* What the kernel alone says of a wait: the state of the task, and the system call that it is in.
 */
#pragma once

#include "arch_system_calls.h"

/* Bits of task_struct.__state. None is set while a task runs or could. */
enum {
	TASK_INTERRUPTIBLE = 0x1,
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_STOPPED_OR_TRACED = 0xc,
	TASK_DEAD = 0x80,
	TASK_WAKING = 0x200,
	TASK_NOLOAD = 0x400,
};

static inline enum call_kind kind_of_call(s64 call)
{
	switch (call) {
	case CALL_NUMBER(pselect6):
		return CALL_SELECT;
	case CALL_NUMBER(ppoll):
		return CALL_POLL;
	case CALL_NUMBER(futex):
		return CALL_FUTEX;
	case CALL_NUMBER(futex_waitv):
	case CALL_NUMBER(nanosleep):
	case CALL_NUMBER(clock_nanosleep):
	case CALL_NUMBER(restart_syscall):
	case CALL_NUMBER(rt_sigsuspend):
	case CALL_NUMBER(rt_sigtimedwait):
	case CALL_NUMBER(semop):
	case CALL_NUMBER(semtimedop):
	case CALL_NUMBER(wait4):
	case CALL_NUMBER(waitid):
	case CALL_NUMBER(clone):
	case CALL_NUMBER(clone3):
		return CALL_SLEEP;
	default:
		return kind_of_own_call(call);
	}
}

/* A runtime may make these calls for a wait of its own, which only it can explain. */
static inline bool is_ambiguous_call(s64 call)
{
	return kind_of_call(call) == CALL_FUTEX || kind_of_call(call) == CALL_POLL;
}

/* For a task that has left the CPU to wait. */
static inline enum thread_state state_in_kernel(u32 task_state, s64 call, u64 first, u64 second)
{
	if (task_state & (TASK_STOPPED_OR_TRACED | TASK_NOLOAD))
		return STATE_SLEEP;
	if (call == NO_SYSTEM_CALL)
		return task_state & TASK_UNINTERRUPTIBLE ? STATE_IO : STATE_SLEEP;
	switch (kind_of_call(call)) {
	/* With no descriptors, these two are a way to sleep. */
	case CALL_SELECT:
		return (u32)first ? STATE_IO : STATE_SLEEP;
	case CALL_POLL:
		return (u32)second ? STATE_IO : STATE_SLEEP;
	case CALL_FUTEX:
	case CALL_SLEEP:
		return STATE_SLEEP;
	default:
		return STATE_IO;
	}
}
