#include "replay/record/tracer.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	/* Whatever is still running dies with the recorder. */
	OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
		  PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL,
	SYSTEM_CALL_STOP = SIGTRAP | 0x80,
	MAX_LINE_BYTES = 1 << 16,
};

struct tracer {
	line_function *take;
	void *context;
	/* The program's output, and how much of it has been taken. */
	int output;
	off_t taken;
	/* The thread that is in a write to it, or 0. */
	int writer;
};

/* With the same addresses, runs differ less and compress better. */
static void become_traced(G_GNUC_UNUSED gpointer data)
{
	personality(ADDR_NO_RANDOMIZE);
	ptrace(PTRACE_TRACEME, 0, NULL, NULL);
}

static bool take_line(struct tracer *tracer, int tid, GError **error)
{
	g_autofree char *line = g_malloc0(MAX_LINE_BYTES + 1);
	ssize_t size = pread(tracer->output, line, MAX_LINE_BYTES, tracer->taken);

	if (size >= 0 && size < MAX_LINE_BYTES && !strchr(line, '\n'))
		return true;
	if (size <= 0 || strchr(line, '\n') != line + size - 1)
		return failed(error, "the program did not write one line at a time: %.300s", line);
	tracer->taken += size;
	line[size - 1] = '\0';
	return tracer->take(tracer->context, tid, line, error);
}

static bool at_system_call(struct tracer *tracer, int tid, GError **error)
{
	struct __ptrace_syscall_info call = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(call), &call);
	if (call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.args[0] == STDOUT_FILENO &&
	    (call.entry.nr == SYS_write || call.entry.nr == SYS_writev))
		tracer->writer = tid;
	if (call.op != PTRACE_SYSCALL_INFO_EXIT || tid != tracer->writer)
		return true;
	tracer->writer = 0;
	return take_line(tracer, tid, error);
}

static bool follow(struct tracer *tracer, int pid, GError **error)
{
	int status, last_status = -1;

	if (waitpid(pid, NULL, 0) != pid || ptrace(PTRACE_SETOPTIONS, pid, NULL, OPTIONS) ||
	    ptrace(PTRACE_SYSCALL, pid, NULL, NULL))
		return failed(error, "cannot trace the program: %s", g_strerror(errno));
	for (int tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
		int signal = WSTOPSIG(status);
		/* Events come as SIGTRAP, and a new thread begins with SIGSTOP. */
		bool is_ours = signal == SYSTEM_CALL_STOP || signal == SIGTRAP || signal == SIGSTOP;

		if (!WIFSTOPPED(status)) {
			last_status = tid == pid ? status : last_status;
			continue;
		}
		if (signal == SYSTEM_CALL_STOP && !at_system_call(tracer, tid, error))
			return false;
		ptrace(PTRACE_SYSCALL, tid, NULL, is_ours ? 0L : (long)signal);
	}
	return g_spawn_check_wait_status(last_status, error);
}

bool trace_lines(const char *command, const char *folder, char **environment, line_function *take,
		 void *context, GError **error)
{
	struct tracer tracer = { take, context, memfd_create("output", MFD_CLOEXEC) };
	char *arguments[] = { "/bin/sh", "-c", (char *)command, NULL };
	int pid;
	bool passed =
		g_spawn_async_with_fds(folder, arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD,
				       become_traced, NULL, &pid, -1, tracer.output, -1, error) &&
		follow(&tracer, pid, error);

	close(tracer.output);
	return passed;
}
