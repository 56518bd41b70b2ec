/* An allocator of the program's own, whose functions end in every way. It leaks all it gets. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline, noclone))

/* The linker's. */
extern const char __executable_start[], etext[]; /* NOLINT(*-reserved-identifier,cert-dcl*) */

static _Alignas(16) char heap[1 << 20];
static size_t used;
static long foreign_returns;
static void *volatile seen;
static volatile size_t sizes[] = { 10, 2000, 300, 40000 };

static KEPT void *take(size_t size)
{
	const char *caller = __builtin_return_address(0);

	foreign_returns += caller < __executable_start || caller >= etext;
	used += (size + 15) / 16 * 16;
	return heap + sizeof(heap) - used;
}

static KEPT __attribute__((cold)) void count_rare(void)
{
	seen = NULL;
}

/* Not the same code as take, so that no probe is in it. */
static KEPT void *take_aside(size_t size)
{
	static _Alignas(16) char aside[1 << 16];

	return size <= sizeof(aside) ? aside : NULL;
}

static void *(*volatile hook)(size_t) = take_aside;

/* It ends with a jump, in a part that is split off, or with a jump through a variable. */
KEPT void *malloc(size_t size)
{
	if (size == sizes[3])
		return hook(size);
	if (size == sizes[1]) {
		count_rare();
		return seen = take(size);
	}
	return take(size);
}

KEPT void *calloc(size_t nmemb, size_t size)
{
	return memset(take(nmemb * size), 0, nmemb * size);
}

KEPT void free(void *ptr)
{
	seen = ptr;
}

static KEPT void leak(size_t size)
{
	seen = malloc(size);
}

static KEPT void leak_zeros(void)
{
	seen = calloc(1, sizes[2]);
}

/* It fails if anything has changed a return address. */
int main(void)
{
	leak(sizes[3]);
	leak_zeros();
	leak(sizes[0]);
	leak(sizes[1]);
	return foreign_returns != 0;
}
