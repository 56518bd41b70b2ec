/* The user who ran sudo. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* False when the program does not run as root under sudo. */
bool invoking_user(uid_t *uid, gid_t *gid);

/*
 * Opens a regular file for reading with no more rights than the user has without sudo and without
 * the profiler's capabilities. Gives -1 and errno otherwise.
 */
int open_as_invoker(const char *path);
