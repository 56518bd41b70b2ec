/* The paths of cgroups by their ids. A path is remembered, since its cgroup may soon be gone. */
#pragma once

#include <glib.h>

#include "types.h"

struct cgroups;

struct cgroups *cgroups_new(void);
void cgroups_free(struct cgroups *cgroups);

/* As /proc/PID/cgroup gives it; NULL for the root or an unknown one. It lasts until the clear. */
const char *cgroups_path(struct cgroups *cgroups, u64 id);
void cgroups_clear(struct cgroups *cgroups);
