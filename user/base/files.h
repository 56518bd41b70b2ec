/* Opening and reading files that a target's owner controls. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/*
 * Opens for reading, or gives -1. Only a regular file: a FIFO would block, and opening a device
 * can have effects. With a root other than AT_FDCWD, neither the path nor a link can leave it.
 */
int open_regular_file(int root, const char *path);
/* The same, but not a symbolic link to one. errno is EINVAL if something else is there. */
int open_regular_file_itself(int root, const char *path);
/* A handle that can serve as a root, or -1. */
int open_folder(int root, const char *path);
/* The path that it has, or had before it was deleted; or NULL. The caller frees it. */
char *descriptor_path(int fd);
/* The CRC-32 of its first bytes, up to the limit or to its end. */
uint32_t file_checksum(int fd, off_t limit);

/* Files of /proc that have a key, a colon and a value on each line. */

/* The status of a process or a thread, for g_free; NULL if it is gone. */
char *proc_status(uint32_t tid);
/* What follows the key, up to the end of the text; or "". The text may be NULL. */
const char *proc_value(const char *text, const char *key);
/* That one of the line's numbers, or its last; or 0. */
uint64_t proc_number(const char *text, const char *key, unsigned index);
