/* A program that works below frames of 600 KiB in all, each page of which is in use. */
#include <string.h>
#include <time.h>

static __attribute__((noinline)) void descend(int depth)
{
	char frame[200 << 10];

	memset(frame, depth + 1, sizeof(frame));
	if (depth)
		descend(depth - 1);
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; !depth && clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
	__asm__ volatile("" : : "r"(frame) : "memory");
}

int main(void)
{
	descend(2);
	return 0;
}
