/* What the catalog's table of files, catalog.c, shares with the reading of each, code_file.c. */
#pragma once

#include <unistd.h>

#include "stack/catalog.h"

struct catalog {
	struct catalog_hooks hooks;
	/* Guards the table, the counts, and the fields of each file that change. */
	pthread_mutex_t lock;
	GHashTable *files;   /* id to struct code_file */
	GHashTable *aliases; /* the same, for the ids that files got when their times changed */
	gint64 now;
	struct catalog_counts counts;
};

static inline void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

struct own_layout {
	u64 key;
	struct raw_runtime raw;
};
