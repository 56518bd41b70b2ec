/* Opening files at paths that a target's owner controls. */
#pragma once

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
