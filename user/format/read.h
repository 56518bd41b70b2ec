/* Reading profiles: pprof and folded stacks, ours or another tool's, gzipped or not. */
#pragma once

#include <zlib.h>

#include "base/failure.h"
#include "profile/profile.h"

/* docs/formats.md states these. */
enum {
	READ_MAX_DEPTH = 1 << 16,
	READ_MAX_ENTRIES = 1 << 24,
	READ_MAX_FRAMES_IN_STACKS = 1 << 29,
	READ_MAX_PPROF_BYTES = 1 << 30,
	READ_MAX_LINE_BYTES = 1 << 24,
};

/* "-" is stdin. What was wrong but did not stop the reading is appended to warnings, as strings. */
struct profile *profile_read(const char *path, GPtrArray *warnings, GError **error);

/* The rest is for the readers of each format, whose messages leave the file's name out. */
struct input {
	gzFile file;
	GPtrArray *warnings;
	uint64_t frames_in_stacks;
};

struct profile *read_pprof(struct input *input, GError **error);
struct profile *read_folded(struct input *input, GError **error);

/* profile_add_sample, within the limits. */
bool input_add_sample(struct input *input, struct profile *profile, uint32_t thread,
		      const struct stack *stack, const int64_t *values, GError **error);
