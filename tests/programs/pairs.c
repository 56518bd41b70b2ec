/* Pairs of probes in several arrangements. It prints how long each outermost one took, by number.
 */
#include <stdio.h>
#include <sys/sdt.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum {
	NESTED = 0,
	LINGER_US = 20000
};

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* The least and the most that a probe can have measured: from inside it, and from outside. */
static long begun_before, begun_after, ended_before;

static KEPT void begin(int number)
{
	begun_before = number == NESTED ? begun_before : microseconds();
	STAP_PROBE1(work, begin, number);
	begun_after = number == NESTED ? begun_after : microseconds();
	usleep(LINGER_US);
}

static KEPT void end(void)
{
	usleep(LINGER_US);
	ended_before = microseconds();
	STAP_PROBE(work, end);
}

static void report(void)
{
	printf("%ld %ld ", ended_before - begun_after, microseconds() - begun_before);
}

static KEPT void recurse(int number, int depth)
{
	begin(number);
	if (depth)
		recurse(NESTED, depth - 1);
	end();
	__asm__ volatile("");
}

int main(void)
{
	recurse(1, 2);
	report();

	begin(2);
	begin(NESTED);
	end();
	end();
	report();

	/* The first turn's END is skipped, as by an exception. */
	for (volatile int turn = 0; turn < 2; turn++)
		begin(3);
	recurse(NESTED, 0);
	end();
	report();
	return 0;
}
