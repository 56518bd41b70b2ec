/*
 * What the readers of each format share: the stream, and the limits. Their messages leave the
 * file's name out.
 *
 * A recording has no greatest size, so only memory limits what the recorder can have written. The
 * tight limits are on what it never writes, which is what lets a small file cost minutes.
 */
#pragma once

#include <zlib.h>

#include "base/failure.h"
#include "profile/profile.h"

/* docs/formats.md states these. */
enum {
	/* Of one stack: without its inlined frames, and with them. */
	READ_MAX_DEPTH = 1 << 16,
	READ_MAX_INLINED_DEPTH = 1 << 22,
	/* No recorded stack is deeper, without its inlined frames. */
	READ_DEEP_STACK = 1 << 14,
	READ_MAX_FRAMES_IN_DEEP_STACKS = 1 << 24,
	/* What adds no new stack: repeated samples, and lines that hold none. */
	READ_MAX_REPEATED_FRAMES = 1 << 28,
	READ_MAX_IDLE_LINES = 1 << 24,
	READ_MAX_IDLE_BYTES = 1 << 30,
	READ_MAX_LINE_BYTES = 1 << 26,
	/* A pprof file's names, counted at each use. */
	READ_MAX_NAME_BYTES = 1 << 30,
	/* These do not hold for the saved form. */
	READ_MAX_ENTRIES = 1 << 24,
	READ_MAX_FRAMES_IN_STACKS = 1 << 29,
	READ_MAX_PPROF_BYTES = 1 << 30,
};

struct input {
	gzFile file;
	GPtrArray *warnings;
	/* It starts as wholestack's own files do. */
	bool is_saved_form;
	/* Memory that the reader frees at its end, which a view can then use. */
	uint64_t passing_bytes;

	/* This module's own. */
	uint64_t frames_in_stacks, frames_in_deep_stacks, repeated_frames, unchecked_bytes;
};

bool starts_as_hprof(const char *start, int size);
struct profile *read_hprof(struct input *input, GError **error);
struct profile *read_pprof(struct input *input, GError **error);
struct profile *read_folded(struct input *input, GError **error);

/*
 * Call it before taking about so many bytes, or after taking a few. False if the process would then
 * hold more than half of the memory that it can have: a view of the profile needs the other half.
 */
bool input_may_take(struct input *input, uint64_t bytes, GError **error);

/* profile_add_sample, within the limits. */
bool input_add_sample(struct input *input, struct profile *profile, uint32_t thread,
		      const struct stack *stack, const int64_t *values, GError **error);
