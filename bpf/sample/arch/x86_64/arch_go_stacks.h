/* Where a thread of Go has its g on x86-64. */
#pragma once

#include "walk/walk.h"

enum {
	THREAD_LOCAL_WORDS = 16,
	/* sp and pc */
	GOBUF_BYTES_READ = 16,
};

/* The program's own thread-local variables are just below the thread pointer. */
static __always_inline u64 thread_local_word(const struct walk *w, u64 index)
{
	return w->stack.registers.thread_pointer - 8 * (index + 1);
}

/* It is always among those. */
static __always_inline u64 g_in_register(struct walk *w __attribute__((unused)))
{
	return 0;
}
