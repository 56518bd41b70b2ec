/* What the kernel alone says of a wait: the state of the task, and the system call that it is in.
 */
#pragma once

#include <asm/unistd_64.h>

#include "arch.h"
#include "wait.h"

/* Bits of task_struct.__state. None is set while a task runs or could. */
enum {
	TASK_INTERRUPTIBLE = 0x1,
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_STOPPED_OR_TRACED = 0xc,
	TASK_DEAD = 0x80,
	TASK_WAKING = 0x200,
	TASK_NOLOAD = 0x400,
};

enum {
	NO_SYSTEM_CALL = -1,
	/* Where a system call has its arguments. */
	FIRST_ARGUMENT = REGISTER_DI,
	SECOND_ARGUMENT = REGISTER_SI,
	THIRD_ARGUMENT = REGISTER_DX,
};

static inline bool is_futex_call(s64 call)
{
	return call == __NR_futex;
}

/* A runtime may make these calls for a wait of its own, which only it can explain. */
static inline bool is_ambiguous_call(s64 call)
{
	return call == __NR_futex || call == __NR_ppoll || call == __NR_poll;
}

/* For a task that has left the CPU to wait. */
static inline enum thread_state state_in_kernel(u32 task_state, s64 call, u64 first, u64 second)
{
	if (task_state & (TASK_STOPPED_OR_TRACED | TASK_NOLOAD))
		return STATE_SLEEP;
	switch (call) {
	case NO_SYSTEM_CALL:
		return task_state & TASK_UNINTERRUPTIBLE ? STATE_IO : STATE_SLEEP;
	/* With no descriptors, these are a way to sleep. */
	case __NR_select:
	case __NR_pselect6:
		return (u32)first ? STATE_IO : STATE_SLEEP;
	case __NR_poll:
	case __NR_ppoll:
		return (u32)second ? STATE_IO : STATE_SLEEP;
	case __NR_futex:
	case __NR_futex_waitv:
	case __NR_nanosleep:
	case __NR_clock_nanosleep:
	case __NR_restart_syscall:
	case __NR_pause:
	case __NR_rt_sigsuspend:
	case __NR_rt_sigtimedwait:
	case __NR_semop:
	case __NR_semtimedop:
	case __NR_wait4:
	case __NR_waitid:
	case __NR_vfork:
	case __NR_clone:
	case __NR_clone3:
		return STATE_SLEEP;
	default:
		return STATE_IO;
	}
}
