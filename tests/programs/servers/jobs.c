/* Runs jobs on two threads, and prints each one's length in microseconds by its own clock. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define APART __attribute__((noinline))

static _Thread_local jmp_buf failure;

static long microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void burn(long length)
{
	for (long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + length;
	     microseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		;
}

APART void resize(void);
APART void tidy(void);
APART void job_image(int depth);
APART void job_mail(int fails);

void resize(void)
{
	free(*(void *volatile *)&(void *){ malloc(1 << 16) });
	burn(4000);
	__asm__ volatile("");
}

void tidy(void)
{
	burn(2000);
	__asm__ volatile("");
}

void job_image(int depth)
{
	if (depth)
		job_image(depth - 1);
	else
		resize();
	__asm__ volatile("");
}

void job_mail(int fails)
{
	if (fails)
		longjmp(failure, 1);
	nanosleep(&(struct timespec){ 0, 3000000 }, NULL);
}

static void *work(void *unused)
{
	if (!setjmp(failure))
		job_mail(1);
	for (int i = 0; i < 50; i++) {
		long start = microseconds(CLOCK_MONOTONIC);

		job_image(2);
		printf("image %ld\n", microseconds(CLOCK_MONOTONIC) - start);
		tidy();
		job_mail(0);
	}
	return unused;
}

int main(void)
{
	pthread_t other;

	pthread_create(&other, NULL, work, NULL);
	work(NULL);
	return pthread_join(other, NULL);
}
