/*
 * Fires probes a known number of times. Usage: probed MODE...
 * "wait" prints a line and reads one; the other modes are below.
 */
#define _SDT_HAS_SEMAPHORES 1

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEMAPHORE(name)                                                                            \
	volatile unsigned short shop_##name##_semaphore __attribute__((section(".probes")))
#define KEPT __attribute__((noinline, noclone))

SEMAPHORE(sale);
SEMAPHORE(open);
SEMAPHORE(close);
SEMAPHORE(many);
SEMAPHORE(never);

KEPT void sell(const char *item, int price)
{
	/* A probe reads only memory that is paged in. */
	if (shop_sale_semaphore && *(const volatile char *)item)
		STAP_PROBE2(shop, sale, item, price);
}

#define SELLER(name, item, price, count)                                                           \
	static KEPT void name(void)                                                                \
	{                                                                                          \
		for (volatile int i = 0; i < (count); i++)                                         \
			sell(item, price);                                                         \
	}

SELLER(sell_tea, "tea", 3, 700)
SELLER(refund_cake, "cake; 1\n", -5, 300)
SELLER(sell_in_child, "tea", 3, 10)
SELLER(sell_in_thread, "tea", 3, 7)
SELLER(sell_a_lot, "tea", 3, 100000)

static void sales(void)
{
	sell_tea();
	refund_cake();
}

static void *run_thread(void *unused)
{
	sell_in_thread();
	return unused;
}

/* 2 ^ (depth + 1) - 2 descendants, each with a thread, that sell at once and after their own. */
static void breed(int depth)
{
	for (int i = 0; depth && i < 2; i++) {
		pthread_t thread;

		if (fork())
			continue;
		sell_in_child();
		pthread_create(&thread, NULL, run_thread, NULL);
		breed(depth - 1);
		pthread_join(thread, NULL);
		sell_in_child();
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
}

static void children(void)
{
	for (int i = 0; i < 2; i++) {
		if (fork() == 0) {
			sell_in_child();
			_exit(0);
		}
		wait(NULL);
	}
}

static void family(void)
{
	breed(4);
	sell_tea();
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* It closes only if it is to. */
static KEPT long visit(int number, void (*inside)(void), int closes)
{
	long start = microseconds();

	STAP_PROBE1(shop, open, number);
	inside();
	if (closes)
		STAP_PROBE(shop, close);
	return microseconds() - start;
}

static void linger(void)
{
	usleep(100000);
}

static void visit_others(void)
{
	printf("%ld ", visit(2, linger, 1));
	visit(3, linger, 0);
}

/* Prints how long the inner visit took, and then the outer one. */
static void visits(void)
{
	printf("%ld\n", visit(1, visit_others, 1));
}

#define FOUR(code) code code code code

/* 256 sites, over more than a page. NOLINTNEXTLINE(readability-function-size) */
static void many(void)
{
	FOUR(FOUR(FOUR(FOUR(STAP_PROBE(shop, many); __asm__(".rept 31; nop; .endr");))))
}

static KEPT void open_files(void)
{
	char path[] = "/no/such/file";

	for (int i = 0; i < 50; i++)
		open(path, O_RDONLY);
}

static KEPT void touch_pages(void)
{
	enum {
		PAGES = 200
	};
	long page = sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < PAGES; i++)
		memory[i * page] = 1;
}

static void *library;

static void load(void)
{
	library = dlopen("libz.so.1", RTLD_NOW);
}

static KEPT void use_library(void)
{
	const char *(*version)(void) = dlsym(library, "zlibVersion");

	for (int i = 0; i < 40; i++)
		version();
}

/* Prints 1 once a probe has been attached to it. */
static void show_semaphore(void)
{
	printf("%d\n", shop_sale_semaphore != 0);
	if (shop_never_semaphore > 1)
		STAP_PROBE(shop, never);
}

static void await_probe(void)
{
	while (!shop_sale_semaphore)
		usleep(1000);
	puts("probed");
}

static void wait_for_line(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "sales", sales },        { "family", family },   { "visits", visits },
		{ "many", many },          { "open", open_files }, { "touch", touch_pages },
		{ "load", load },          { "use", use_library }, { "semaphore", show_semaphore },
		{ "wait", wait_for_line }, { "rush", sell_a_lot }, { "await", await_probe },
		{ "children", children },
	};

	for (int i = 1; i < argc; i++)
		for (size_t at = 0; at < sizeof(modes) / sizeof(*modes); at++)
			if (strcmp(argv[i], modes[at].name) == 0)
				modes[at].run();
	return 0;
}
