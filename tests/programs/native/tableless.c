/*
 * Usage: tableless SECONDS. It is built with neither unwind tables nor frame pointers. It goes
 * through frames of each shape for that much CPU time, or with 0 once more between two breakpoints.
 */
#include <alloca.h>
#include <stdlib.h>
#include <time.h>

#include "breakpoint.h"

#define KEPT __attribute__((noipa))

static volatile int turns = 2000, choice = 4, sink;

static KEPT int leaf(int value)
{
	for (int i = 0; i < turns; i++)
		sink = value;
	return value;
}

static KEPT int in_vdso(void)
{
	struct timespec now = { 0 };

	for (int i = 0; i < turns; i += 50)
		clock_gettime(CLOCK_MONOTONIC, &now);
	return (int)now.tv_nsec;
}

/* Only a pointer leads to it. */
static int compare(const void *left, const void *right)
{
	return leaf(*(const int *)left) - *(const int *)right + (in_vdso() & 1);
}

static KEPT int growing(void)
{
	int *pair = alloca(choice * sizeof(int));

	pair[0] = pair[1] = sink;
	qsort(pair, 2, sizeof(int), compare);
	return pair[0];
}

static KEPT int large(void)
{
	volatile char room[70000];

	room[choice] = 1;
	return growing() + room[choice];
}

static KEPT int by_table(int value)
{
	static const void *const cases[] = { &&first, &&second };

	sink = leaf(value);
	goto *cases[value & 1];
first:
	return large() + value;
second:
	return leaf(value) - value;
}

/* On x86-64 no path is followed past a breakpoint, so it has a function of its own. */
KEPT void stop(void)
{
	BREAKPOINT();
}

int main(int argc, char **argv)
{
	double seconds = argc == 2 ? strtod(argv[1], NULL) : 0;

	do
		for (int i = 0; i < 100; i++)
			sink = by_table(i);
	while ((double)clock() < seconds * CLOCKS_PER_SEC);
	if (seconds == 0) {
		turns = 1;
		stop();
		sink = by_table(0) + by_table(1);
		stop();
	}
	return 0;
}
