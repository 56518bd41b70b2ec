/*
 * Usage: lifetimes CHANGE [ARGUMENT...]. Changes what a profiler may take for granted, prints
 * "ready", waits for a line, and then uses the CPU.
 */
#include <dlfcn.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;

static void wait_for_profiler(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

static __attribute__((noinline)) void burn(double seconds)
{
	for (double end = (double)clock() + seconds * CLOCKS_PER_SEC; (double)clock() < end;)
		for (int i = 0; i < 100000; i++)
			sink++;
}

static void *survivor(void *main_thread)
{
	pthread_join(*(pthread_t *)main_thread, NULL);
	wait_for_profiler();
	burn(0.3);
	return NULL;
}

static int end_main_thread(__attribute__((unused)) char **arguments)
{
	static pthread_t self, other;

	self = pthread_self();
	pthread_create(&other, NULL, survivor, &self);
	pthread_exit(NULL);
}

static int daemonize(char **command)
{
	wait_for_profiler();
	if (daemon(1, 1) || fork())
		_exit(0);
	return execv(command[0], command);
}

/* Runs each command in turn under one pid, and prints that. It needs a PID namespace of its own. */
static int reuse_pid(char **commands)
{
	pid_t pid = 4312;

	for (char **command = commands; *command; command++) {
		struct clone_args request = { .exit_signal = SIGCHLD,
					      .set_tid = (unsigned long)&pid,
					      .set_tid_size = 1 };
		long child = syscall(SYS_clone3, &request, sizeof(request));
		int status;

		if (child == 0)
			_exit(execl("/bin/sh", "sh", "-c", *command, NULL));
		if (child != pid || waitpid(pid, &status, 0) != pid || status)
			return 1;
	}
	return 0;
}

static __attribute__((noinline)) void use_first(void (*work)(long))
{
	work(10000000);
	sink++;
}

static __attribute__((noinline)) void use_second(void (*work)(long))
{
	work(10000000);
	sink--;
}

/* Loads two libraries by turns, and fails unless they come to lie at one address. */
static int swap_libraries(char **paths)
{
	void *place = NULL;

	wait_for_profiler();
	for (int turn = 0; (double)clock() < 0.6 * CLOCKS_PER_SEC; turn++) {
		void *library = dlopen(paths[turn % 2], RTLD_NOW);
		void *work = library ? dlsym(library, "work") : NULL;

		if (!work || (place && work != place))
			return 1;
		place = work;
		(turn % 2 ? use_second : use_first)(work);
		dlclose(library);
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(char **arguments);
	} changes[] = {
		{ "end-main-thread", end_main_thread },
		{ "daemonize", daemonize },
		{ "reuse-pid", reuse_pid },
		{ "swap-libraries", swap_libraries },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(changes) / sizeof(*changes); i++)
		if (strcmp(argv[1], changes[i].name) == 0)
			return changes[i].run(argv + 2);
	return 2;
}
