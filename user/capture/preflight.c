#include "capture/preflight.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

static bool check_pid(u32 pid, GError **error)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (fd >= 0)
		return close(fd) == 0;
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

static bool check_privileges(GError **error)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	if (sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN))
		return true;
	if (geteuid() == 0)
		return failed(error,
			      "loading BPF programs needs CAP_SYS_ADMIN, which this root lacks: "
			      "run on the host, or in a privileged container");
	return failed(error, "loading BPF programs needs root: run with sudo");
}

static bool check_proc(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	if (self && strtol(self, NULL, 10) == getpid())
		return true;
	return failed(error, "/proc does not belong to this PID namespace: mount it, as "
			     "unshare --mount-proc does");
}

bool preflight(const struct target *target, u64 *cgroup_id, GError **error)
{
	for (guint i = 0; target->pids && i < target->pids->len; i++)
		if (!check_pid(g_array_index(target->pids, u32, i), error))
			return false;
	if (target->kind == TARGET_CGROUP && !find_cgroup(target->cgroup, cgroup_id, error))
		return false;
	if (!check_privileges(error))
		return false;
	if (access(KERNEL_BTF, R_OK) != 0)
		return failed(error,
			      "this kernel has no BTF at " KERNEL_BTF
			      ": boot one built with CONFIG_DEBUG_INFO_BTF=y, and mount /sys");
	return check_proc(error);
}
