/* The system calls of arm64 that a thread can wait in. */
#pragma once

#include "arch.h"
#include "arch_call_numbers.h"
#include "wait.h"

/* Where a system call has its arguments. */
enum {
	FIRST_ARGUMENT = REGISTER_X0,
	SECOND_ARGUMENT = REGISTER_X1,
	THIRD_ARGUMENT = REGISTER_X2,
};

/* It has only the calls that every processor has. */
static inline enum call_kind kind_of_own_call(__attribute__((unused)) s64 call)
{
	return CALL_OTHER;
}
