/* The system calls of x86-64 that a thread can wait in. */
#pragma once

#include <asm/unistd_64.h>

#include "arch.h"
#include "wait.h"

/* Where a system call has its arguments. */
enum {
	FIRST_ARGUMENT = REGISTER_DI,
	SECOND_ARGUMENT = REGISTER_SI,
	THIRD_ARGUMENT = REGISTER_DX,
};

static inline enum call_kind kind_of_call(s64 call)
{
	switch (call) {
	case __NR_select:
	case __NR_pselect6:
		return CALL_SELECT;
	case __NR_poll:
	case __NR_ppoll:
		return CALL_POLL;
	case __NR_futex:
		return CALL_FUTEX;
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
		return CALL_SLEEP;
	default:
		return CALL_OTHER;
	}
}
