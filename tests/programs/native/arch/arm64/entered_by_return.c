/* Spins in a coroutine that it enters as Ruby does from 3.3: by a return, with a null FP. */
#include <stdlib.h>
#include <time.h>

static __attribute__((aligned(16))) char stack[1 << 18];

static __attribute__((noinline)) void spin(void)
{
	while (clock() < CLOCKS_PER_SEC / 2)
		for (volatile int i = 0; i < 100000; i++)
			;
}

static void first_function(void)
{
	spin();
	_Exit(0);
}

int main(void)
{
	asm volatile("mov sp, %0; mov x29, xzr; mov x30, %1; ret"
		     :
		     : "r"(stack + sizeof(stack)), "r"(first_function)
		     : "x30", "memory");
}
