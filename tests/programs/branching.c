/* Usage: branching SECONDS. Hardly ever has the same stack twice, and prints its CPU time. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	DEPTH = 16
};

static volatile long sink;

static void (*const ways[4])(unsigned long path, int depth);

/* The path has two bits for each level. */
#define WAY(name, mark)                                                                            \
	static void name(unsigned long path, int depth)                                            \
	{                                                                                          \
		if (depth)                                                                         \
			ways[path % 4](path / 4, depth - 1);                                       \
		for (int i = 0; !depth && i < 2000; i++)                                           \
			sink++;                                                                    \
		sink += (mark);                                                                    \
	}

WAY(north, 1)
WAY(east, 2)
WAY(south, 3)
WAY(west, 4)

static void (*const ways[4])(unsigned long path, int depth) = { north, east, south, west };

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;

	srandom(clock());
	while ((double)clock() < seconds * CLOCKS_PER_SEC)
		for (int i = 0; i < 100; i++)
			north(random(), DEPTH);
	printf("%f\n", (double)clock() / CLOCKS_PER_SEC);
	return 0;
}
