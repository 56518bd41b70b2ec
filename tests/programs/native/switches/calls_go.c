/* Calls back into Go, which calls it again. */
#include <alloca.h>
#include <pthread.h>
#include <unistd.h>

void backInGo(int levels);

static volatile int steps = 200;
/* For a system call that nothing else makes. */
int asks_parent;

static __attribute__((noinline)) void spin_in_c(void)
{
	for (int i = 0; i < steps; i++)
		;
}

/* Its frame is found through BP, which Go does not preserve. */
void enter_c(int levels)
{
	volatile char *room = alloca(steps);

	if (levels)
		backInGo(levels);
	else if (asks_parent)
		getppid();
	else
		spin_in_c();
	*room = 0;
}

static void *c_thread(void *result)
{
	for (int i = 0; i < 1000; i++)
		enter_c(1);
	return result;
}

void enter_from_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, c_thread, NULL);
	pthread_join(thread, NULL);
}
