/* A library whose builds differ only in a function's NAME and in the size of its frame. */
#ifndef NAME
#define NAME inner
#define FRAME_BYTES 256
#endif

static __attribute__((noinline)) void NAME(long steps)
{
	volatile char frame[FRAME_BYTES];

	for (frame[0] = 0; steps--;)
		frame[0]++;
}

void work(long steps)
{
	NAME(steps);
	__asm__ volatile("");
}
