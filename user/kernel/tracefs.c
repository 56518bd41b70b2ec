#include "kernel/tracefs.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

int tracefs_open(GError **error)
{
	int context = fsopen("tracefs", FSOPEN_CLOEXEC);
	int root = context >= 0 && fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
			   ? fsmount(context, FSMOUNT_CLOEXEC, 0)
			   : -1;

	if (root < 0)
		(void)failed(
			error,
			"cannot mount tracefs, which probes need: %s: run with sudo, on the host or in a "
			"privileged container; a systemd unit needs SystemCallFilter=fsopen fsconfig fsmount",
			g_strerror(errno));
	if (context >= 0)
		close(context);
	return root;
}

char *tracefs_read(int tracefs, const char *path)
{
	g_autofree char *whole = g_strdup_printf("/proc/self/fd/%d/%s", tracefs, path);
	char *text = NULL;

	g_file_get_contents(whole, &text, NULL, NULL);
	return text;
}

u32 tracefs_event_id(int tracefs, const char *group, const char *name)
{
	g_autofree char *path = g_strdup_printf("events/%s/%s/id", group, name);
	g_autofree char *text = tracefs_read(tracefs, path);

	return text ? strtoul(text, NULL, 10) : 0;
}

static int open_event(const struct perf_event_attr *event, int tid)
{
	return (int)syscall(SYS_perf_event_open, event, tid, tid < 0 ? sched_getcpu() : -1, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

int open_trace_event(u32 id, int tid, bool inherited)
{
	struct perf_event_attr event = {
		.size = sizeof(event),
		.type = PERF_TYPE_TRACEPOINT,
		.config = id,
		.inherit = inherited,
		/* An attached program runs all the same, and the scheduler has nothing to do. */
		.disabled = true,
		/* From Linux 6.12 this keeps each heir's copy with that heir. Before, it is
		   refused. */
		.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
	};
	int fd = open_event(&event, tid);

	event.sample_type = 0;
	return fd < 0 && errno == EINVAL ? open_event(&event, tid) : fd;
}
