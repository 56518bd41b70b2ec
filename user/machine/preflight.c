#include "machine/preflight.h"

#include <errno.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "machine/requirements.h"

static bool check_pid(u32 pid, GError **error)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (fd >= 0)
		return close(fd) == 0;
	if (errno == ENOSYS || errno == EPERM)
		return failed(error,
			      "cannot attach to %u with pidfd_open: %s: allow it in the seccomp "
			      "filter; a kernel before 5.3 may lack it",
			      pid, g_strerror(errno));
	if (errno == ESRCH)
		return failed(error, "cannot attach to %u: no such process: check the pid with ps",
			      pid);
	return failed(
		error,
		"cannot attach to %u: it is not a process: for a thread, give its process's pid",
		pid);
}

static bool is_cgroup(const char *path, u64 *id)
{
	struct statfs file_system;
	struct stat status;

	if (statfs(path, &file_system) || file_system.f_type != CGROUP2_SUPER_MAGIC ||
	    stat(path, &status) || !S_ISDIR(status.st_mode))
		return false;
	*id = status.st_ino;
	return true;
}

/* A folder of the cgroup v2 file system, or a path in it as /proc/PID/cgroup gives one. */
static bool find_cgroup(const char *path, u64 *id, GError **error)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	bool found = is_cgroup(path, id);

	for (const struct mntent *mount; !found && mounts && (mount = getmntent(mounts));) {
		g_autofree char *inside = g_build_filename(mount->mnt_dir, path, NULL);

		found = g_str_equal(mount->mnt_type, "cgroup2") && is_cgroup(inside, id);
	}
	if (mounts)
		endmntent(mounts);
	return found ||
	       failed(error,
		      "%s is not a cgroup v2 folder: use the path after 0:: in /proc/PID/cgroup",
		      path);
}

bool preflight(const struct target *target, u64 *cgroup_id, GError **error)
{
	for (guint i = 0; target->pids && i < target->pids->len; i++)
		if (!check_pid(g_array_index(target->pids, u32, i), error))
			return false;
	if (target->kind == TARGET_CGROUP && !find_cgroup(target->cgroup, cgroup_id, error))
		return false;

	g_autoptr(GString) found = g_string_new(NULL);

	for (const struct requirement *each = requirements; each->subject; each++)
		if (each->need == NEED_ALWAYS && !each->check(found, error))
			return false;
	return true;
}

void preflight_add_warnings(GPtrArray *warnings)
{
	g_autoptr(GString) found = g_string_new(NULL);

	for (const struct requirement *each = requirements; each->subject; each++) {
		g_autoptr(GError) error = NULL;

		if (each->need == NEED_FOR_NAMES && !each->check(found, &error))
			g_ptr_array_add(warnings, g_strdup(error->message));
	}
}
