/*
 * A thread of its own traces the target, and lets go by ending. No stop is ever reaped, so a signal
 * that a thread was about to take is still there for it afterwards.
 */
#include "process/pause.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/thread.h"

enum {
	PATIENCE_US = 1000000,
	POLL_US = 50,
};

struct pause {
	u32 pid;
	void (*work)(void *context);
	void *context;
	GError **error;
	bool succeeded;
	pid_t tracer;
};

static bool has_exited(pid_t tid)
{
	g_autofree char *status = proc_status(tid);
	char state = *proc_value(status, "State");

	return !state || state == 'Z' || state == 'X';
}

static bool interrupt(const struct pause *pause, pid_t tid)
{
	if (ptrace(PTRACE_SEIZE, tid, 0, 0) == 0) {
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
		return true;
	}

	int cause = errno;
	g_autofree char *status = proc_status(tid);

	return has_exited(tid) ||
	       failed(pause->error, "it cannot be paused: %s",
		      proc_number(status, "TracerPid", 0) ? "a debugger is attached to it"
							  : g_strerror(cause));
}

static bool await_stop(const struct pause *pause, pid_t tid, gint64 deadline)
{
	for (;; g_usleep(POLL_US)) {
		siginfo_t info = { 0 };

		if (waitid(P_PID, tid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) !=
			    0 ||
		    info.si_pid || has_exited(tid))
			return true;
		if (g_get_monotonic_time() > deadline)
			return failed(pause->error,
				      "it cannot be paused: thread %d is stuck in the kernel", tid);
	}
}

/* Stops the threads that are not in the set, and adds them. */
static bool stop_threads(const struct pause *pause, GHashTable *stopped, gint64 deadline)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pause->pid);
	g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(pid_t));

	if (!threads)
		return failed(pause->error, "it has exited");
	for (const char *name; (name = g_dir_read_name(threads));) {
		pid_t tid = (pid_t)strtol(name, NULL, 10);

		if (!g_hash_table_add(stopped, GINT_TO_POINTER(tid)))
			continue;
		if (!interrupt(pause, tid))
			return false;
		g_array_append_val(found, tid);
	}
	for (guint i = 0; i < found->len; i++)
		if (!await_stop(pause, g_array_index(found, pid_t, i), deadline))
			return false;
	return true;
}

static void *trace(void *context)
{
	struct pause *pause = context;
	g_autoptr(GHashTable) stopped = g_hash_table_new(NULL, NULL);
	gint64 deadline = g_get_monotonic_time() + PATIENCE_US;
	guint known;

	pause->tracer = gettid();
	/* One may start another before it stops. */
	do {
		known = g_hash_table_size(stopped);
		if (!stop_threads(pause, stopped, deadline))
			return NULL;
	} while (g_hash_table_size(stopped) > known);
	pause->work(pause->context);
	pause->succeeded = true;
	return NULL;
}

bool with_process_paused(u32 pid, void (*work)(void *context), void *context, GError **error)
{
	struct pause pause = { pid, work, context, error };
	sigset_t stops, before;

	/* Ctrl-Z would keep the target stopped for as long as the profiler. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTSTP);
	sigaddset(&stops, SIGTTIN);
	sigaddset(&stops, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &stops, &before);
	pthread_join(thread_start("pause", trace, &pause), NULL);
	/* A thread can be joined a little before the kernel lets go of what it traces. */
	while (tgkill(getpid(), pause.tracer, 0) == 0)
		g_usleep(POLL_US);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return pause.succeeded;
}
