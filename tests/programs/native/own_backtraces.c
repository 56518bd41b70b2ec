/*
 * Usage: own_backtraces SECONDS. At each of several places, prints the C library's backtrace from
 * the root, with ? for a function that is not the program's, and spends that much CPU time. With no
 * time to spend, it only passes through the first few, between two breakpoints.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "breakpoint.h"

#define FRAME __attribute__((noinline))
/* It keeps a call from becoming a jump, and the value from being optimised away. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

enum {
	MAX_FRAMES = 64
};

static double seconds;

FRAME void leaf(int turns)
{
	for (int i = 0; i < turns; i++)
		KEEP(i);
}

static void print_frames(void **frames, int count)
{
	Dl_info own, found;

	dladdr(leaf, &own);
	while (count--) {
		int is_own = dladdr((char *)frames[count] - 1, &found) && found.dli_sname &&
			     found.dli_fbase == own.dli_fbase;

		printf("%s%c", is_own ? found.dli_sname : "?", count ? ';' : '\n');
	}
}

FRAME void place(void)
{
	void *frames[MAX_FRAMES];

	leaf(1);
	if (!seconds)
		return;
	print_frames(frames, backtrace(frames, MAX_FRAMES));
	for (clock_t start = clock(); (double)(clock() - start) < seconds * CLOCKS_PER_SEC;)
		leaf(1000000);
}

FRAME void large_frame(void)
{
	char room[70000];

	KEEP(room);
	place();
	KEEP(room);
}

FRAME void growing_frame(int bytes)
{
	char *room = alloca(bytes);

	KEEP(room);
	large_frame();
	KEEP(room);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME long recurse(long depth, long a, long b)
{
	if (!depth) {
		growing_frame(100 + (int)a);
		return b;
	}

	long inner = recurse(depth - 1, b, a);

	KEEP(inner);
	return inner * a + b;
}

FRAME int compare(const void *a, const void *b)
{
	place();
	return *(const int *)a - *(const int *)b;
}

FRAME void handle(int number)
{
	place();
	KEEP(number);
}

FRAME void *run_thread(void *data)
{
	place();
	KEEP(data);
	return data;
}

int main(int argc, char **argv)
{
	int pair[] = { 2, 1 };
	pthread_t thread;

	seconds = argc == 2 ? strtod(argv[1], NULL) : 0;
	/* The signal comes only in kill, so its handler may print. */
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle }, NULL);
	if (!seconds)
		BREAKPOINT();
	KEEP(recurse(3, argc, 5));
	qsort(pair, 2, sizeof(*pair), compare);
	kill(getpid(), SIGUSR1);
	if (!seconds)
		BREAKPOINT();
	return pthread_create(&thread, NULL, run_thread, NULL) || pthread_join(thread, NULL);
}
