/* A catalog with no kernel behind it. It is inline, for programs that link no other support. */
#pragma once

#include <sys/stat.h>

#include "stack/catalog.h"

static inline u64 identify_by_inode(G_GNUC_UNUSED void *context, int fd)
{
	struct stat status;

	return fstat(fd, &status) ? NO_FILE : hash_mix(hash_mix(0, status.st_dev), status.st_ino);
}

static inline bool accept_runtime(G_GNUC_UNUSED void *context, G_GNUC_UNUSED u64 file,
				  G_GNUC_UNUSED const struct raw_runtime *runtime)
{
	return true;
}

static inline bool accept_table(G_GNUC_UNUSED void *context, G_GNUC_UNUSED u64 file,
				G_GNUC_UNUSED const GArray *nodes)
{
	return true;
}

static inline void accept_info(G_GNUC_UNUSED void *context, G_GNUC_UNUSED u64 file,
			       G_GNUC_UNUSED const struct file_info *info)
{
}

static inline struct catalog *host_catalog_new(void)
{
	return catalog_new(&(struct catalog_hooks){ NULL, identify_by_inode, accept_runtime,
						    accept_table, accept_info });
}
