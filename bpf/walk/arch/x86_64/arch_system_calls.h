/* The system calls of x86-64 that a thread can wait in. */
#pragma once

#include "arch.h"
#include "arch_call_numbers.h"
#include "wait.h"

/* Where a system call has its arguments. */
enum {
	FIRST_ARGUMENT = REGISTER_DI,
	SECOND_ARGUMENT = REGISTER_SI,
	THIRD_ARGUMENT = REGISTER_DX,
};

/* The calls that newer processors do without. */
static inline enum call_kind kind_of_own_call(s64 call)
{
	switch (call) {
	case CALL_NUMBER(select):
		return CALL_SELECT;
	case CALL_NUMBER(poll):
		return CALL_POLL;
	case CALL_NUMBER(pause):
	case CALL_NUMBER(vfork):
		return CALL_SLEEP;
	default:
		return CALL_OTHER;
	}
}
