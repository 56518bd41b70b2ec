/* The system calls that fill, move or give back memory. */
#pragma once

#include "arch_call_numbers.h"
#include "arch_task.h"

enum memory_call_kind {
	MEMORY_CALL_NONE,
	MEMORY_MAP,
	MEMORY_UNMAP,
	MEMORY_REMAP,
	MEMORY_BREAK,
	MEMORY_ADVISE,
	MEMORY_LOCK,
	MEMORY_LOCK_ALL,
};

struct memory_call {
	u64 kind;
	u64 address, length;
	/* madvise's advice, or mremap's new length. */
	u64 third;
	u64 result;
};

/* Of the call that the task is leaving. */
static __always_inline enum memory_call_kind memory_call_kind(const struct pt_regs *saved)
{
	if (is_32_bit(saved))
		return MEMORY_CALL_NONE;
	switch (call_number(saved)) {
	case CALL_NUMBER(mmap):
		return MEMORY_MAP;
	case CALL_NUMBER(munmap):
		return MEMORY_UNMAP;
	case CALL_NUMBER(mremap):
		return MEMORY_REMAP;
	case CALL_NUMBER(brk):
		return MEMORY_BREAK;
	case CALL_NUMBER(madvise):
		return MEMORY_ADVISE;
	case CALL_NUMBER(mlock):
	case CALL_NUMBER(mlock2):
		return MEMORY_LOCK;
	case CALL_NUMBER(mlockall):
		return MEMORY_LOCK_ALL;
	default:
		return MEMORY_CALL_NONE;
	}
}

static __always_inline struct memory_call saved_memory_call(const struct pt_regs *saved)
{
	return (struct memory_call){ memory_call_kind(saved), call_argument(saved, 1),
				     call_argument(saved, 2), call_argument(saved, 3),
				     call_result(saved) };
}
