/* Usage: sorter SECONDS. Prints a line, and then spends that much CPU time in a qsort callback. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	COUNT = 20000
};

static int compare(const void *left, const void *right)
{
	unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;

	for (volatile int turn = 0; turn < 20; turn++)
		;
	return (a > b) - (a < b);
}

static __attribute__((noinline)) unsigned sort_once(unsigned seed)
{
	static unsigned numbers[COUNT];

	for (unsigned i = 0; i < COUNT; i++)
		numbers[i] = (seed + i) * 2654435761U;
	qsort(numbers, COUNT, sizeof(*numbers), compare);
	return numbers[COUNT / 2];
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	unsigned seed = 1;

	puts("ready");
	fflush(stdout);
	while ((double)clock() < seconds * CLOCKS_PER_SEC)
		seed += sort_once(seed);
	return 0;
}
