/* Allocates known amounts, through every function of malloc's family, and leaks some. */
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline, noclone))

/* Nothing that passes through here is optimised away. */
static void *volatile seen;
static void *volatile nothing;
static volatile size_t too_much = SIZE_MAX / 2;

/* 1000 blocks, 777000 bytes, all leaked. */
static KEPT void leak(void)
{
	for (int i = 0; i < 1000; i++)
		seen = malloc(777);
}

/* Blocks of 100 bytes, all freed. */
static KEPT void churn(long blocks)
{
	for (long i = 0; i < blocks; i++)
		free(seen = malloc(100));
}

/* 7 blocks, 1 + 20 + 300 + 4096 + 50000 + 600000 + 7000000 bytes, all leaked. */
static KEPT void leak_each_way(void)
{
	void *block = NULL;

	seen = realloc(nothing, 1);
	seen = calloc(4, 5);
	seen = reallocarray(nothing, 3, 100); /* NOLINT(*.Malloc): it is NULL, and was not freed */
	seen = aligned_alloc(64, 4096);
	seen = memalign(8, 50000);
	seen = posix_memalign(&block, 16, 600000) ? NULL : block;
	seen = valloc(7000000);
}

/* 4 blocks, 111010 bytes. Of those the block of 100000 is leaked. */
static KEPT void resize(void)
{
	seen = malloc(1000);
	seen = realloc(seen, 10000);
	seen = realloc(seen, 100000);
	nothing = realloc(seen, too_much);
	/* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): glibc frees it */
	seen = realloc(seen = malloc(10), 0);
}

static KEPT void *hand_over(void *unused)
{
	seen = malloc(4242);
	return seen ?: unused;
}

/* The argument is how many blocks to churn. */
int main(int argc, char **argv)
{
	pthread_t thread;
	void *block;

	leak();
	churn(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	leak_each_way();
	resize();
	pthread_create(&thread, NULL, hand_over, NULL);
	pthread_join(thread, &block);
	free(block);
	return 0;
}
