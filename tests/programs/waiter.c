/*
 * Waits in known ways. `stuck`: a thread in each state, until stdin ends. `mix`: thousands of tiny
 * waits around a few long ones. `lock`: waits for mutexes, and for things that are none. `rally
 * TURNS STEPS`: see there. `mix` and `lock` print the microseconds that they spent in each
 * function.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The empty statement keeps the last call from becoming a jump. */
#define FRAME __attribute__((noinline, noclone))
#define STAY() __asm__ volatile("")

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t started;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static long timed(void (*function)(void))
{
	long start = now();

	function();
	return now() - start;
}

FRAME static void in_sleep(void)
{
	sleep(1000);
	STAY();
}

FRAME static void in_read(void)
{
	int ends[2];

	if (pipe(ends) || read(ends[0], ends, 1))
		abort();
}

FRAME static void in_mutex(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	STAY();
}

FRAME static void in_timed_mutex(void)
{
	pthread_mutex_timedlock(&mutex, &(struct timespec){ time(NULL) + 1000 });
	pthread_mutex_unlock(&mutex);
	STAY();
}

FRAME static void in_condition(void)
{
	pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
	pthread_cond_t never = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&own);
	pthread_cond_wait(&never, &own);
}

FRAME static void in_spin(void)
{
	for (;;)
		STAY();
}

FRAME static void in_naps(void)
{
	for (;;)
		usleep(3000);
}

FRAME static void tiny_waits(void)
{
	for (int i = 0; i < 1000; i++)
		usleep(20);
	STAY();
}

FRAME static void long_wait(void)
{
	usleep(100000);
	STAY();
}

struct job {
	const char *name;
	void (*function)(void);
	pthread_t thread;
	long spent;
};

static void *work(void *argument)
{
	struct job *job = argument;

	prctl(PR_SET_NAME, job->name);
	sem_post(&started);
	job->spent = timed(job->function);
	return NULL;
}

static void start(struct job *jobs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		pthread_create(&jobs[i].thread, NULL, work, &jobs[i]);
		sem_wait(&started);
	}
}

static void stuck(void)
{
	static struct job jobs[] = {
		{ "sleeper", in_sleep },   { "reader", in_read },  { "locker", in_mutex },
		{ "hoper", in_condition }, { "spinner", in_spin }, { "napper", in_naps },
	};

	pthread_mutex_lock(&mutex);
	start(jobs, sizeof(jobs) / sizeof(*jobs));
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
}

static void mix(void)
{
	long tiny = 0, few = 0;

	for (int round = 0; round < 6; round++) {
		tiny += timed(tiny_waits);
		few += timed(long_wait);
	}
	printf("tiny_waits %ld\nlong_wait %ld\n", tiny, few);
}

static void lock(void)
{
	static struct job jobs[] = {
		{ "in_mutex", in_mutex },
		{ "in_timed_mutex", in_timed_mutex },
		{ "in_condition", in_condition },
	};

	pthread_mutex_lock(&mutex);
	start(jobs, 3);
	usleep(600000);
	pthread_mutex_unlock(&mutex);
	for (size_t i = 0; i < 2; i++) {
		pthread_join(jobs[i].thread, NULL);
		printf("%s %ld\n", jobs[i].name, jobs[i].spent);
	}
}

/* Two processes hand a byte back and forth, with that many steps of work for each turn. Each prints
 * its CPU time. */
static void rally(long turns, long steps)
{
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) || pipe(back))
		abort();

	bool serves = fork();
	clock_t start = clock();

	for (long turn = 0; turn < turns; turn++) {
		if (!serves && read(there[0], &byte, 1) != 1)
			abort();
		for (long step = 0; step < steps; step++)
			STAY();
		if (write(serves ? there[1] : back[1], &byte, 1) != 1 ||
		    (serves && read(back[0], &byte, 1) != 1))
			abort();
	}
	printf("cpu %ld\n", clock() - start);
	if (serves)
		wait(NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	sem_init(&started, 0, 0);
	if (strcmp(mode, "stuck") == 0)
		stuck();
	else if (strcmp(mode, "mix") == 0)
		mix();
	else if (strcmp(mode, "lock") == 0)
		lock();
	else if (strcmp(mode, "rally") == 0 && argc == 4)
		rally(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
	else
		return 2;
	return 0;
}
