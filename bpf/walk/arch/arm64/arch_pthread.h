/* A thread's own structure on arm64, which ends at the thread pointer. */
#pragma once

#include "walk/pthread.h"

enum {
	/* glibc's specific_1stblock, and musl's tsd from 1.2.2. */
	FIRST_KEY_BLOCK = 0x110,
	MUSL_KEY_VALUES = 112,
	GLIBC_MUTEX_BYTES = 48,
	/* musl's struct pthread begins with its own address, and ends with its dtv. */
	MUSL_THREAD_BYTES = 200,
	/* The size of glibc's varies: 0x700 in 2.31, 0x740 in 2.36, 0x720 in 2.41. */
	LEAST_GLIBC_THREAD_BYTES = 0x6e0,
	MOST_GLIBC_THREAD_BYTES = 0x900,
	THREAD_ALIGNMENT = 16,
};

static ALWAYS_INLINE u64 thread_pointer(const struct walk *w)
{
	return w->stack.registers.thread_pointer;
}

static ALWAYS_INLINE bool word_is(struct walk *w, u64 address, u64 expected)
{
	u64 word;

	return env_read(w, &word, sizeof(word), address) && word == expected;
}

/* The thread's pthread_t, or 0. Either library's structure is known by a pointer into itself. */
static ALWAYS_INLINE u64 pthread_of(struct walk *w)
{
	u64 musl = thread_pointer(w) - MUSL_THREAD_BYTES;

	if (word_is(w, musl, musl))
		return musl;
	for (u64 bytes = LEAST_GLIBC_THREAD_BYTES; bytes <= MOST_GLIBC_THREAD_BYTES;
	     bytes += THREAD_ALIGNMENT) {
		u64 keys = thread_pointer(w) - bytes + FIRST_KEY_BLOCK;

		if (word_is(w, keys + KEY_BLOCK_BYTES, keys))
			return keys - FIRST_KEY_BLOCK;
	}
	return 0;
}

/* glibc's dtv is in a tcbhead_t, at the thread pointer. */
static ALWAYS_INLINE bool read_libc_thread(struct walk *w, struct libc_thread *thread)
{
	thread->self = pthread_of(w);
	thread->is_glibc = thread->self != thread_pointer(w) - MUSL_THREAD_BYTES;
	return thread->self && env_read(w, &thread->modules, sizeof(u64),
					thread_pointer(w) - (thread->is_glibc ? 0 : sizeof(u64)));
}
