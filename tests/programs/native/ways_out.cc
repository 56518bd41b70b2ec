/*
 * Calls the function that its argument names. For those calls that return, it prints the least and
 * the most microseconds that a probe can have measured.
 */
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <ucontext.h>
#include <unistd.h>

#define KEPT extern "C" __attribute__((noipa))

enum {
	LINGER_US = 10000
};

static long least, most;
static jmp_buf escape;
static ucontext_t scheduler, fibers[2];

static long microseconds()
{
	timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

KEPT void linger(int us)
{
	least -= microseconds();
	usleep(us);
	least += microseconds();
}

extern "C" void only_jumps(int), branches_out(int), starts_over(int), switches(int),
	leaves_the_file(int), branches_out_of_the_file(int), jumps_by_table(int);

KEPT __attribute__((cold)) void rarely(int us)
{
	linger(us);
}

KEPT void goes_cold(int us)
{
	if (us)
		return rarely(us);
	linger(1);
	linger(1);
}

KEPT void recurses(int us)
{
	linger(1000);
	if (us > 1000)
		recurses(us - 1000);
	linger(1);
}

/* With no time to spend, these two never return. */
KEPT void throws(int us)
{
	if (!us)
		throw us;
	linger(us);
}

KEPT void jumps_far(int us)
{
	if (!us)
		longjmp(escape, 1);
	linger(us);
}

KEPT void timed(void (*function)(int), int us)
{
	long start = microseconds();

	function(us);
	most += microseconds() - start;
}

/* Its unused room keeps what earlier calls left on the stack. */
KEPT void timed_from_deeper(void (*function)(int))
{
	char room[65536];

	__asm__ volatile("" : : "r"(room) : "memory");
	timed(function, LINGER_US);
	__asm__ volatile("");
}

KEPT void abandon(void (*function)(int))
{
	char room[32768];

	__asm__ volatile("" : : "r"(room) : "memory");
	try {
		if (!setjmp(escape))
			function(0);
	} catch (int) {
	}
}

/* More calls are left than a thread can have open. The next is from deeper in the stack. */
static void escape_from(void (*function)(int))
{
	for (int i = 0; i < 40; i++)
		abandon(function);
	usleep(LINGER_US);
	timed_from_deeper(function);
	timed(function, LINGER_US);
}

KEPT void yields(int fiber)
{
	long start = microseconds();

	swapcontext(&fibers[fiber], &scheduler);
	least += microseconds() - start;
}

static void interleave(void (*function)(int))
{
	static char stacks[2][65536];

	for (int i = 0; i < 2; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = { stacks[1 - i], 0, sizeof(stacks[i]) };
		fibers[i].uc_link = &scheduler;
		makecontext(&fibers[i], (void (*)())timed, 2, function, i);
	}
	for (int i = 0; i < 4; i++) {
		swapcontext(&scheduler, &fibers[i % 2]);
		usleep(LINGER_US);
	}
}

/* Others pass the function's ways out too. */
static void call_twice(void (*function)(int))
{
	for (int i = 0; i < 2; i++) {
		timed(function, LINGER_US);

		long before = least;

		linger(LINGER_US);
		least = before;
	}
}

#define CASE(function, driver)                                                                     \
	{                                                                                          \
#function, function, driver                                                        \
	}

static const struct {
	const char *name;
	void (*function)(int);
	void (*driver)(void (*)(int));
} cases[] = {
	CASE(only_jumps, call_twice),      CASE(branches_out, call_twice),
	CASE(starts_over, call_twice),     CASE(switches, call_twice),
	CASE(leaves_the_file, call_twice), CASE(branches_out_of_the_file, call_twice),
	CASE(jumps_by_table, call_twice),  CASE(goes_cold, call_twice),
	CASE(recurses, call_twice),        CASE(throws, escape_from),
	CASE(jumps_far, escape_from),      CASE(yields, interleave),
};

int main(int count, char **arguments)
{
	for (const auto &each : cases)
		if (count > 1 && !strcmp(arguments[1], each.name))
			each.driver(each.function);
	printf("%ld %ld\n", least, most);
}
