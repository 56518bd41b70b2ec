/*
 * Usage: changing_callers ROUNDS [apart]
 * After a line, calls getppid that many times at one depth. Between two calls it swaps one caller
 * for another whose frame has the same size. With "apart", main makes a call of its own
 * before each.
 */
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline, no_icf))

enum {
	/* More than one walk adds to what is kept, and fewer than are kept. */
	DEPTH = 90,
	KINDS = 4,
};

static int kinds[DEPTH];
static volatile int effect;

static void descend(int level);

static APART void first(int level)
{
	descend(level + 1);
	effect++;
}

static APART void second(int level)
{
	descend(level + 1);
	effect++;
}

/* These two are unwound through the frame pointer. */
static APART void third(int level)
{
	*(volatile char *)alloca(16 + effect % 1) = 0;
	descend(level + 1);
	effect++;
}

static APART void fourth(int level)
{
	*(volatile char *)alloca(16 + effect % 1) = 0;
	descend(level + 1);
	effect++;
}

static APART void descend(int level)
{
	static void (*const callers[KINDS])(int) = { first, second, third, fourth };

	if (level == DEPTH)
		effect += getppid() < 0;
	else
		callers[kinds[level]](level);
	effect++;
}

int main(int argc, char **argv)
{
	for (int level = 0; level < DEPTH; level++)
		kinds[level] = level % KINDS;
	puts("ready");
	fflush(stdout);
	getchar();
	for (int round = atoi(argv[1]); round > 0; round--) {
		kinds[rand() % DEPTH] ^= 1;
		effect += argc > 2 && getppid() < 0;
		descend(0);
	}
	puts("done");
	return 0;
}
