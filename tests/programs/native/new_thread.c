/* Makes a thread, or with an argument a process that has a stack of its own. */
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>

static void *in_thread(void *result)
{
	return result;
}

static int in_process(void *result)
{
	return result != NULL;
}

int main(int argc, __attribute__((unused)) char **argv)
{
	static char stack[1 << 16];
	pthread_t thread;

	if (argc > 1)
		waitpid(clone(in_process, stack + sizeof(stack), CLONE_VM, NULL), NULL, __WALL);
	else if (pthread_create(&thread, NULL, in_thread, NULL) == 0)
		pthread_join(thread, NULL);
	return 0;
}
