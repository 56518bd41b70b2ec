/*
 * Built as a library, it has a thread-local variable. As a program, it loads that library late.
 * Each of its threads then prints where its variable is and what its key holds, and waits.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The first one gives the second an offset. */
__thread long before = 1, variable = 2;

long *own_variable(void)
{
	return &variable;
}

long own_value(void)
{
	return variable;
}

static void *library;
static pthread_key_t key;

static void *report(void *value)
{
	long *(*find)(void) = dlsym(library, "own_variable");

	pthread_setspecific(key, value);
	printf("%p %p %p %p %#x %p\n", __builtin_thread_pointer(), (void *)pthread_self(),
	       (void *)find, (void *)find(), key, pthread_getspecific(key));
	fflush(stdout);
	pause();
	return NULL;
}

/* Usage: thread_locals LIBRARY THREADS KEYS */
int main(int argc, char **argv)
{
	pthread_t thread;

	library = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
	if (!library)
		return 1;
	for (long i = strtol(argv[3], NULL, 10); i--;)
		pthread_key_create(&key, NULL);
	for (long i = strtol(argv[2], NULL, 10); --i;)
		pthread_create(&thread, NULL, report, malloc(1));
	report(malloc(1));
}
