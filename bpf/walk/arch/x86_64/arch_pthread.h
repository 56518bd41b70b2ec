/* A thread's own structure on x86-64, which begins at the thread pointer. */
#pragma once

#include "walk/pthread.h"

enum {
	/* glibc's specific_1stblock, and musl's tsd from 1.2.2. */
	FIRST_KEY_BLOCK = 0x310,
	MUSL_KEY_VALUES = 128,
	GLIBC_MUTEX_BYTES = 40,
};

/* The start of glibc's tcbhead_t and of musl's struct pthread. */
struct control_block {
	u64 self;
	u64 modules; /* dtv */
	union {
		struct {
			u64 self;
			u32 multiple_threads;
			u32 gscope_flag;
		} glibc;
		struct {
			u64 previous;
			u64 next;
		} musl;
	};
};

static ALWAYS_INLINE u64 thread_pointer(const struct walk *w)
{
	return w->stack.registers.thread_pointer;
}

/*
 * One file may be loaded by either library, so the thread itself has to tell. A lone thread of musl
 * is its own previous one, but the pointer to its next is neither 0 nor 1.
 */
static ALWAYS_INLINE bool read_libc_thread(struct walk *w, struct libc_thread *thread)
{
	struct control_block block;

	if (thread_pointer(w) < PAGE_BYTES ||
	    !env_read(w, &block, sizeof(block), thread_pointer(w)))
		return false;
	*thread = (struct libc_thread){ block.self, block.modules,
					block.glibc.self == block.self &&
						block.glibc.multiple_threads <= 1 };
	return true;
}

/* The thread's pthread_t. */
static ALWAYS_INLINE u64 pthread_of(const struct walk *w)
{
	return thread_pointer(w);
}
