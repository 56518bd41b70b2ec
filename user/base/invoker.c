#include "base/invoker.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <pwd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/thread.h"

static bool id_from_environment(const char *name, unsigned *id)
{
	const char *text = g_getenv(name);
	guint64 value;

	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT - 1, &value, NULL))
		return false;
	*id = value;
	return true;
}

bool invoking_user(uid_t *uid, gid_t *gid)
{
	return geteuid() == 0 && id_from_environment("SUDO_UID", uid) &&
	       id_from_environment("SUDO_GID", gid);
}

/* For the calling thread alone: libc's wrappers of these calls would change every thread. */
static bool become_user(uid_t uid, gid_t gid)
{
	const struct passwd *user = getpwuid(uid);
	g_autofree gid_t *groups = g_new(gid_t, NGROUPS_MAX);
	int count = NGROUPS_MAX;

	if (!user || getgrouplist(user->pw_name, gid, groups, &count) < 0)
		count = 0;
	return !syscall(SYS_setgroups, count, groups) && !syscall(SYS_setresgid, gid, gid, gid) &&
	       !syscall(SYS_setresuid, uid, uid, uid);
}

static bool give_up_privileges(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	uid_t uid;
	gid_t gid;

	if (invoking_user(&uid, &gid) && !become_user(uid, gid))
		return false;
	return geteuid() == 0 || !syscall(SYS_capset, &header, none);
}

struct opening {
	const char *path;
	int fd, cause;
};

static void *open_unprivileged(void *data)
{
	struct opening *opening = data;
	/* The links in /proc/self/fd lead to what the profiler has opened with its privileges. */
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS };
	int handle = give_up_privileges()
			     ? (int)syscall(SYS_openat2, AT_FDCWD, opening->path, &how, sizeof(how))
			     : -1;
	g_autofree char *same = g_strdup_printf("/proc/self/fd/%d", handle);

	opening->fd = handle < 0 ? -1 : open_regular_file(AT_FDCWD, same);
	opening->cause = errno;
	if (handle >= 0)
		close(handle);
	return NULL;
}

int open_as_invoker(const char *path)
{
	struct opening opening = { path };

	pthread_join(thread_start("invoker", open_unprivileged, &opening), NULL);
	errno = opening.cause;
	return opening.fd;
}
