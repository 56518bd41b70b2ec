/*
 * Threads and locks. They are POSIX's, since ThreadSanitizer cannot see GLib's. A mutex or a
 * condition variable that is all zeros is ready for use.
 */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

/* Signals are left to the main thread. Like a failed allocation, a failure ends the program. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *context);

/* The CPU time that the calling thread has used. */
gint64 thread_cpu_us(void);

/* False once that time on the monotonic clock has passed. */
bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, gint64 deadline);

static inline pthread_mutex_t *take_lock(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void release_lock(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the end of the block. */
#define HOLD_LOCK(mutex)                                                                           \
	__attribute__((cleanup(release_lock), unused)) pthread_mutex_t *held_lock = take_lock(mutex)

/* Puts the calling thread ahead of the targets, where allowed: its work cannot wait when the CPUs
 * are busiest. */
void thread_hurry(void);
