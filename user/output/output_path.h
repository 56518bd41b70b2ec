/*
 * Follows the paths that output goes to. Root writes there, so a link or a pipe that another user
 * has put on the way is refused: it could lead to a disk, or to that user.
 */
#pragma once

#include "base/failure.h"

struct path_walk {
	/* Missing folders are made, for the user who ran sudo. */
	bool makes_folders;
	/* Set if the path ended in a link of /proc, as /dev/stdout does. */
	bool is_descriptor;
	/* Set, with EPERM, at something of another user's. */
	bool is_foreign;
	unsigned links;
};

/* An O_PATH handle on what the path leads to from the folder, or -1 and errno. */
int output_path_follow(struct path_walk *walk, int folder, const char *path);
/* Sets the error for a walk that has failed, or for errno, and is false. It keeps errno. */
bool output_path_failed(const struct path_walk *walk, const char *path, GError **error);
/* Makes the folder if need be, and proves that it can be written to. */
bool output_path_make_folder(const char *path, GError **error);
/* Under sudo, gives what has just been made to the user who ran it. */
void give_to_invoker(int fd);
