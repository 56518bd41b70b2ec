/* Grows its resident memory by known amounts. Each argument names one of the ways at the end. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMED __attribute__((noipa))

enum {
	PAGE = 4096,
	MB = 1 << 20,
	THREADS = 4,
};

static char *map(void *address, size_t bytes, int flags)
{
	char *start = mmap(address, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (start == MAP_FAILED)
		exit(1);
	return start;
}

static char *small_pages(size_t bytes)
{
	char *start = map(NULL, bytes, 0);

	madvise(start, bytes, MADV_NOHUGEPAGE);
	return start;
}

static inline __attribute__((always_inline)) char *touch(char *start, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += PAGE)
		((volatile char *)start)[at] = 1;
	return start;
}

NAMED static void plant(void)
{
	volatile char *start = small_pages(200 * MB);

	for (size_t at = 0; at < 200 * MB; at += PAGE)
		start[at] = 1;
}

NAMED static void allocate(void)
{
	touch(malloc(50 * MB), 50 * MB);
}

NAMED static void churn(void)
{
	munmap(touch(small_pages(MB), MB), MB);
}

NAMED static void drip(char *start)
{
	touch(start, 4 * PAGE);
}

/* Leaks 16 kB for each megabyte that comes and goes. */
NAMED static void drip_and_churn(void)
{
	char *leak = small_pages(4 * MB);

	for (size_t at = 0; at < 4 * MB; at += 4 * PAGE) {
		drip(leak + at);
		churn();
	}
}

/* Each of these makes 16 MB resident, and keeps 4. */

NAMED static void unmap(void)
{
	munmap(touch(small_pages(16 * MB), 16 * MB), 12 * MB);
}

NAMED static void discard(void)
{
	madvise(touch(small_pages(16 * MB), 16 * MB), 12 * MB, MADV_DONTNEED);
}

NAMED static void map_over(void)
{
	map(touch(small_pages(16 * MB), 16 * MB), 12 * MB, MAP_FIXED);
}

NAMED static void lower_break(void)
{
	touch(sbrk(16 * MB), 16 * MB);
	sbrk(-12 * MB);
}

NAMED static void remap(void)
{
	char *moved = mremap(touch(small_pages(16 * MB), 16 * MB), 16 * MB, 32 * MB,
			     MREMAP_MAYMOVE | MREMAP_FIXED, small_pages(32 * MB));

	munmap(moved, 6 * MB);
	mremap(moved + 6 * MB, 26 * MB, 4 * MB, 0);
}

/* Joined to a neighbour, the mapping could get a huge page that reaches beyond it. */
NAMED static void populate(void)
{
	munmap(map(small_pages(18 * MB) + MB, 16 * MB, MAP_FIXED | MAP_POPULATE), 12 * MB);
}

NAMED static void use_huge_pages(void)
{
	char *start = map(NULL, 18 * MB, 0);

	start += -(size_t)start % (2 * MB);
	madvise(start, 16 * MB, MADV_HUGEPAGE);
	munmap(touch(start, 16 * MB) + MB, 12 * MB);
}

NAMED static void read_into(void)
{
	char *start = small_pages(16 * MB);

	if (read(open("/dev/zero", O_RDONLY), start, 16 * MB) != 16 * MB)
		exit(1);
	munmap(start, 12 * MB);
}

NAMED static void *fill_in_thread(void *start)
{
	return touch(start, 16 * MB / THREADS);
}

NAMED static void share_out(void)
{
	char *start = small_pages(16 * MB);
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, fill_in_thread, start + i * 16 * MB / THREADS);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	munmap(start, 12 * MB);
}

/* None of this is anonymous memory of its own. */
NAMED static void read_and_share(void)
{
	const volatile char *zeros = small_pages(16 * MB);

	for (size_t at = 0; at < 16 * MB; at += PAGE)
		(void)zeros[at];
	touch(mmap(NULL, 16 * MB, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 16 * MB);
}

NAMED static void grow_in_child(void)
{
	touch(small_pages(8 * MB), 8 * MB);
}

/* The child's unmapping takes nothing from the parent. */
NAMED static void fork_child(void)
{
	char *start = touch(small_pages(16 * MB), 16 * MB);

	if (!fork()) {
		munmap(start, 16 * MB);
		grow_in_child();
		_exit(0);
	}
	wait(NULL);
}

static void wait_for_line(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

static const struct {
	const char *name;
	void (*run)(void);
} ways[] = {
	{ "plant", plant },         { "drip", drip_and_churn }, { "unmap", unmap },
	{ "discard", discard },     { "map_over", map_over },   { "lower_break", lower_break },
	{ "remap", remap },         { "populate", populate },   { "huge", use_huge_pages },
	{ "read_into", read_into }, { "threads", share_out },   { "share", read_and_share },
	{ "fork", fork_child },     { "wait", wait_for_line },  { "allocate", allocate },
};

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		for (size_t way = 0; way < sizeof(ways) / sizeof(*ways); way++)
			if (strcmp(argv[i], ways[way].name) == 0)
				ways[way].run();
	return 0;
}
