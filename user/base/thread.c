#include "base/thread.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

pthread_t thread_start(const char *name, void *(*run)(void *), void *context)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int cause = pthread_create(&thread, NULL, run, context);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (cause)
		g_error("cannot start the thread '%s': %s", name, g_strerror(cause));
	pthread_setname_np(thread, name);
	return thread;
}

gint64 thread_cpu_us(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, gint64 deadline)
{
	struct timespec time = { deadline / G_USEC_PER_SEC, deadline % G_USEC_PER_SEC * 1000 };

	return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &time) == 0;
}

void thread_hurry(void)
{
	const int niceness = -10;

	setpriority(PRIO_PROCESS, gettid(), niceness);
}
