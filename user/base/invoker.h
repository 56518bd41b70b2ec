/* The user who ran sudo. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* False when the program does not run as root under sudo. */
bool invoking_user(uid_t *uid, gid_t *gid);
