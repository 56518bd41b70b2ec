/* The system calls of x86-64 that fill, move or give back memory. */
#pragma once

#include <asm/unistd_64.h>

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
	if ((u16)saved->cs == CODE_SEGMENT_32_BIT)
		return MEMORY_CALL_NONE;
	switch (saved->orig_ax) {
	case __NR_mmap:
		return MEMORY_MAP;
	case __NR_munmap:
		return MEMORY_UNMAP;
	case __NR_mremap:
		return MEMORY_REMAP;
	case __NR_brk:
		return MEMORY_BREAK;
	case __NR_madvise:
		return MEMORY_ADVISE;
	case __NR_mlock:
	case __NR_mlock2:
		return MEMORY_LOCK;
	case __NR_mlockall:
		return MEMORY_LOCK_ALL;
	default:
		return MEMORY_CALL_NONE;
	}
}

static __always_inline struct memory_call saved_memory_call(const struct pt_regs *saved)
{
	return (struct memory_call){ memory_call_kind(saved), saved->di, saved->si, saved->dx,
				     saved->ax };
}
