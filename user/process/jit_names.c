#include "process/jit_names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

enum {
	MAX_WATCHED = 4096,
	MAP_ROOM = 64 << 20,
	TOTAL_ROOM = 256 << 20,
	/* A start time is in clock ticks, and a file's time is as coarse. */
	START_SLACK_US = 20000,
};

struct watched {
	u32 pid;
	/* Handles on its folder in /proc and on its /tmp, and the map itself; or -1. */
	int folder, tmp, fd;
	char name[32];
	uid_t real_user, effective_user;
	gint64 started_since_epoch;
	/* until is G_MAXINT64 while it lives. */
	struct time_range life;
	struct perf_map *map;
	const char *refusal;
	u32 era;
	bool has_just_changed;
	/* The process that had its pid before. */
	struct watched *earlier;
};

struct jit_names {
	GHashTable *by_pid; /* to struct watched */
	size_t bytes;
};

static void let_go(struct watched *process)
{
	int *handles[] = { &process->folder, &process->tmp, &process->fd };

	for (size_t i = 0; i < G_N_ELEMENTS(handles); i++) {
		if (*handles[i] >= 0)
			close(*handles[i]);
		*handles[i] = -1;
	}
}

static void watched_free(gpointer data)
{
	struct watched *process = data;

	let_go(process);
	perf_map_free(process->map);
	g_clear_pointer(&process->earlier, watched_free);
	g_free(process);
}

struct jit_names *jit_names_new(void)
{
	struct jit_names *names = g_new0(struct jit_names, 1);

	names->by_pid = g_hash_table_new_full(NULL, NULL, NULL, watched_free);
	return names;
}

void jit_names_free(struct jit_names *names)
{
	g_hash_table_unref(names->by_pid);
	g_free(names);
}

static char *read_proc(u32 pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

/* The last of its pids is the one that it knows itself by. */
static bool read_identity(struct watched *process)
{
	g_autofree char *status = read_proc(process->pid, "status");
	const char *users = status ? strstr(status, "\nUid:") : NULL;
	char *pids = status ? strstr(status, "\nNStgid:") : NULL;

	if (!users || !pids ||
	    sscanf(users, "\nUid: %u %u", &process->real_user, &process->effective_user) != 2)
		return false;
	*strchrnul(pids + 1, '\n') = '\0';
	g_snprintf(process->name, sizeof(process->name), "perf-%s.map", strrchr(pids, '\t') + 1);
	return true;
}

static bool read_start_time(struct watched *process)
{
	enum {
		FIELDS_AFTER_NAME = 20
	};
	g_autofree char *fields = read_proc(process->pid, "stat");
	const char *at = fields ? strrchr(fields, ')') : NULL;
	struct timespec uptime;

	for (int i = 0; at && i < FIELDS_AFTER_NAME; i++)
		at = strchr(at + 1, ' ');
	if (!at || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
		return false;
	process->started_since_epoch =
		g_get_real_time() - uptime.tv_sec * G_USEC_PER_SEC - uptime.tv_nsec / 1000 +
		g_ascii_strtoll(at, NULL, 10) * G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
	return true;
}

/* Anyone can put a file of that name in /tmp, and files stay there when their process is gone. */
static const char *refusal_of(const struct watched *process, int fd)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 || status.st_nlink > 1)
		return "it is a link, or not a regular file";
	if (status.st_uid && status.st_uid != process->real_user &&
	    status.st_uid != process->effective_user)
		return "it belongs to another user";
	if (status.st_mtim.tv_sec < process->started_since_epoch / G_USEC_PER_SEC + 1 &&
	    MAX(status.st_mtim.tv_sec, 0) * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000 <
		    process->started_since_epoch - START_SLACK_US)
		return "it is older than the process";
	return NULL;
}

/* The name may lead to a new file by now. One that was deleted is still followed. */
static void open_map(struct watched *process)
{
	int fd = open_regular_file_itself(process->tmp, process->name);

	if (fd < 0 && errno != EINVAL)
		return;
	process->refusal = refusal_of(process, fd);

	int unused = process->refusal ? fd : process->fd;

	if (!process->refusal)
		process->fd = fd;
	if (unused >= 0)
		close(unused);
}

static void update(struct jit_names *names, struct watched *process)
{
	if (process->folder < 0)
		return;

	bool has_ended = faccessat(process->folder, "stat", F_OK, 0) != 0;

	names->bytes -= perf_map_bytes(process->map);
	open_map(process);

	bool changed = perf_map_update(process->map, process->fd,
				       MIN(MAP_ROOM, TOTAL_ROOM - MIN(names->bytes, TOTAL_ROOM)));

	names->bytes += perf_map_bytes(process->map);
	/* The interval that has just begun overlaps this reading, so it is in doubt too. */
	process->era += changed || process->has_just_changed;
	process->has_just_changed = changed;
	if (has_ended) {
		process->life.until = g_get_monotonic_time();
		let_go(process);
	}
}

/* It is held, since a private /tmp is unmounted as its process ends. */
static int open_tmp(int folder, u32 tid)
{
	/* The main thread may be gone, or the one that was sampled. */
	g_autofree char *own_root = g_strdup_printf("task/%u/root", tid);
	int root = openat(folder, own_root, O_PATH | O_CLOEXEC);

	if (root < 0)
		root = openat(folder, "root", O_PATH | O_CLOEXEC);
	if (root < 0)
		return -1;

	int tmp = open_folder(root, "/tmp");

	close(root);
	return tmp;
}

static struct watched *open_process(u32 pid, u32 tid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%u", pid);
	struct watched *process = g_new0(struct watched, 1);

	*process = (struct watched){ pid, open(folder, O_PATH | O_CLOEXEC), .fd = -1,
				     .life.until = G_MAXINT64, .map = perf_map_new() };
	process->tmp = open_tmp(process->folder, tid);
	if (process->tmp >= 0 && read_identity(process) && read_start_time(process))
		return process;
	watched_free(process);
	return NULL;
}

static void watch(struct jit_names *names, u32 pid, u32 tid, bool even_without_map)
{
	struct watched *earlier = g_hash_table_lookup(names->by_pid, GUINT_TO_POINTER(pid));

	if ((earlier && earlier->folder >= 0) || g_hash_table_size(names->by_pid) >= MAX_WATCHED)
		return;

	struct watched *process = open_process(pid, tid);

	if (!process)
		return;
	update(names, process);
	if (process->fd < 0 && !even_without_map) {
		watched_free(process);
		return;
	}
	process->earlier = earlier;
	process->life.since = earlier ? earlier->life.until : 0;
	g_hash_table_steal(names->by_pid, GUINT_TO_POINTER(pid));
	g_hash_table_insert(names->by_pid, GUINT_TO_POINTER(pid), process);
}

void jit_names_watch(struct jit_names *names, u32 pid, u32 tid)
{
	watch(names, pid, tid, true);
}

void jit_names_look(struct jit_names *names, u32 pid, u32 tid)
{
	watch(names, pid, tid, false);
}

void jit_names_update(struct jit_names *names)
{
	GHashTableIter iterator;
	struct watched *process;

	g_hash_table_iter_init(&iterator, names->by_pid);
	while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&process)) {
		update(names, process);
		/* Most generated code has no map, and thousands of such processes may come and go.
		 */
		if (process->folder < 0 && !perf_map_bytes(process->map) && !process->refusal &&
		    !process->earlier)
			g_hash_table_iter_remove(&iterator);
	}
}

void jit_names_forget(struct jit_names *names, gint64 time)
{
	GHashTableIter iterator;
	struct watched *process;

	names->bytes = 0;
	g_hash_table_iter_init(&iterator, names->by_pid);
	while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&process)) {
		if (process->life.until < time) {
			g_hash_table_iter_remove(&iterator);
			continue;
		}
		for (; process; process = process->earlier) {
			names->bytes += perf_map_bytes(process->map);
			if (process->life.since < time)
				g_clear_pointer(&process->earlier, watched_free);
		}
	}
}

u32 jit_names_era(struct jit_names *names, u32 pid)
{
	const struct watched *process = g_hash_table_lookup(names->by_pid, GUINT_TO_POINTER(pid));

	return process ? process->era : 0;
}

char *jit_names_find(struct jit_names *names, u32 pid, u64 address, struct time_range range)
{
	const struct watched *process = g_hash_table_lookup(names->by_pid, GUINT_TO_POINTER(pid));

	while (process && range.until < process->life.since)
		process = process->earlier;
	/* The range must not reach into the life of another process with the same pid. */
	if (!process || range.since < process->life.since || range.since > process->life.until)
		return NULL;
	return g_strdup(perf_map_find(process->map, address, range));
}

void jit_names_add_warnings(struct jit_names *names, GPtrArray *warnings)
{
	GHashTableIter iterator;
	struct watched *process;

	g_hash_table_iter_init(&iterator, names->by_pid);
	while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&process))
		if (process->refusal)
			g_ptr_array_add(warnings,
					g_strdup_printf("the /tmp/%s of process %u is not used: %s",
							process->name, process->pid,
							process->refusal));
}
