#include "output/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/invoker.h"

/* As the kernel has it. */
enum {
	MAX_LINKS = 40
};

void give_to_invoker(int fd)
{
	uid_t uid;
	gid_t gid;

	/* Some file systems have no owners. The profile is worth more than its owner. */
	if (invoking_user(&uid, &gid))
		(void)!fchownat(fd, "", uid, gid, AT_EMPTY_PATH);
}

static bool is_foreign(const struct stat *status)
{
	uid_t uid = 0;
	gid_t gid;

	if (!invoking_user(&uid, &gid))
		uid = 0;
	return (S_ISLNK(status->st_mode) || S_ISFIFO(status->st_mode)) && status->st_uid != 0 &&
	       status->st_uid != geteuid() && status->st_uid != uid;
}

static int follow_link(struct path_walk *walk, int folder, const char *name, int link)
{
	char target[PATH_MAX] = { 0 };
	struct statfs file_system;

	if (++walk->links > MAX_LINKS) {
		errno = ELOOP;
		return -1;
	}
	/* Its text, such as pipe:[4312], need not be a path. */
	if (fstatfs(link, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC) {
		walk->is_descriptor = true;
		return openat(folder, name, O_PATH | O_CLOEXEC);
	}
	if (readlinkat(link, "", target, sizeof(target) - 1) < 0)
		return -1;
	return output_path_follow(walk, folder, target);
}

static int step(struct path_walk *walk, int folder, const char *name)
{
	bool made = walk->makes_folders && mkdirat(folder, name, 0777) == 0;
	int cause = errno;
	int entry = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC), next = -1;
	struct stat status;

	walk->is_descriptor = false;
	if (entry < 0 && errno == ENOENT && walk->makes_folders)
		errno = cause;
	if (entry < 0 || fstat(entry, &status))
		return -1;
	if (made && S_ISDIR(status.st_mode))
		give_to_invoker(entry);
	walk->is_foreign = is_foreign(&status);
	if (walk->is_foreign)
		errno = EPERM;
	else if (S_ISLNK(status.st_mode))
		next = follow_link(walk, folder, name, entry);
	else
		return entry;
	close(entry);
	return next;
}

int output_path_follow(struct path_walk *walk, int folder, const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", 0);
	int at = openat(folder, *path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);

	for (char **name = names; at >= 0 && *name; name++) {
		if (!**name)
			continue;

		int next = step(walk, at, *name);

		close(at);
		at = next;
	}
	return at;
}

bool output_path_failed(const struct path_walk *walk, const char *path, GError **error)
{
	int cause = errno;

	(void)failed(error, "cannot write %s: %s: choose another place for the output", path,
		     walk && walk->is_foreign
			     ? "its path has a link or a pipe that belongs to another user"
			     : g_strerror(cause));
	errno = cause;
	return false;
}

bool output_path_make_folder(const char *path, GError **error)
{
	struct path_walk walk = { .makes_folders = true };
	int folder = output_path_follow(&walk, AT_FDCWD, path);
	bool usable = (folder >= 0 && faccessat(folder, ".", W_OK, AT_EACCESS) == 0) ||
		      output_path_failed(&walk, path, error);

	if (folder >= 0)
		close(folder);
	return usable;
}
