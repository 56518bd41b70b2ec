/* Reading profiles: pprof, folded stacks and heap dumps, gzipped or not. */
#pragma once

#include "base/failure.h"
#include "profile/profile.h"

/* "-" is stdin. What was wrong but did not stop the reading is appended to warnings, as strings. */
struct profile *profile_read(const char *path, GPtrArray *warnings, GError **error);
