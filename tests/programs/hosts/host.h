/*
 * What the applications that link a runtime share. Each calls the runtime from serve, and the
 * runtime calls back into crunch. Nothing here is inlined, or left by a jump.
 */
#pragma once

#include <time.h>

#define KEPT __attribute__((noinline))

static volatile long turns;

static KEPT void crunch(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
		for (int i = 0; i < 100000; i++)
			turns++;
}
