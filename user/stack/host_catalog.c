#include "stack/host_catalog.h"

#include <sys/stat.h>

static u64 identify_by_inode(G_GNUC_UNUSED void *context, int fd)
{
	struct stat status;

	return fstat(fd, &status) ? NO_FILE : hash_mix(hash_mix(0, status.st_dev), status.st_ino);
}

static bool accept_runtime(G_GNUC_UNUSED void *context, G_GNUC_UNUSED u64 file,
			   G_GNUC_UNUSED const struct raw_runtime *runtime)
{
	return true;
}

static bool accept_table(G_GNUC_UNUSED void *context, G_GNUC_UNUSED u64 file,
			 G_GNUC_UNUSED const GArray *nodes)
{
	return true;
}

static void accept_info(G_GNUC_UNUSED void *context, G_GNUC_UNUSED u64 file,
			G_GNUC_UNUSED const struct file_info *info)
{
}

const struct catalog_hooks host_catalog_hooks = { NULL, identify_by_inode, accept_runtime,
						  accept_table, accept_info };

struct catalog *host_catalog_new(void)
{
	return catalog_new(&host_catalog_hooks);
}
