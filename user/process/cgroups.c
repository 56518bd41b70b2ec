#include "process/cgroups.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
	/* The kernel's FILEID_KERNFS: the handle of a cgroup's folder is its id. */
	HANDLE_OF_KERNFS = 0xfe
};

struct cgroups {
	/* Where cgroup v2 is mounted, or NULL and -1. */
	char *folder;
	int fd;
	GHashTable *paths;
};

struct cgroups *cgroups_new(void)
{
	struct cgroups cgroups = { NULL, -1, g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	FILE *mounts = setmntent("/proc/self/mounts", "re");

	for (const struct mntent *mount; !cgroups.folder && mounts && (mount = getmntent(mounts));)
		if (g_str_equal(mount->mnt_type, "cgroup2"))
			cgroups.folder = g_strdup(mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	if (cgroups.folder)
		cgroups.fd = open(cgroups.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return g_memdup2(&cgroups, sizeof(cgroups));
}

void cgroups_free(struct cgroups *cgroups)
{
	if (cgroups->fd >= 0)
		close(cgroups->fd);
	g_hash_table_unref(cgroups->paths);
	g_free(cgroups->folder);
	g_free(cgroups);
}

static char *look_up(const struct cgroups *cgroups, u64 id)
{
	g_autofree struct file_handle *handle = g_malloc(sizeof(*handle) + sizeof(id));

	*handle = (struct file_handle){ sizeof(id), HANDLE_OF_KERNFS };
	memcpy(handle->f_handle, &id, sizeof(id));

	int fd = open_by_handle_at(cgroups->fd, handle, O_PATH | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *path = g_file_read_link(link, NULL);

	close(fd);
	if (!path || !g_str_has_prefix(path, cgroups->folder))
		return NULL;

	const char *inside = path + strlen(cgroups->folder);

	return *inside ? g_strdup(inside) : NULL;
}

const char *cgroups_path(struct cgroups *cgroups, u64 id)
{
	if (id && !g_hash_table_contains(cgroups->paths, GSIZE_TO_POINTER(id)))
		g_hash_table_insert(cgroups->paths, GSIZE_TO_POINTER(id), look_up(cgroups, id));
	return g_hash_table_lookup(cgroups->paths, GSIZE_TO_POINTER(id));
}

void cgroups_clear(struct cgroups *cgroups)
{
	g_hash_table_remove_all(cgroups->paths);
}
