/* A program that works below frames of 1,100 KiB in all, no two pages of which are alike. */
#include <time.h>

static __attribute__((noinline)) void descend(int depth)
{
	char *frame[(370 << 10) / sizeof(char *)];

	for (size_t i = 0; i < sizeof(frame) / sizeof(*frame); i++)
		frame[i] = (char *)&frame[i];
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
