/* Where each frame's code comes from, going by the conventions of its language. */
#pragma once

#include "profile/profile.h"

enum work {
	WORK_OF_PROGRAM,
	WORK_OF_COLLECTOR,
	WORK_OF_COMPILER,
};

struct origin {
	/* NULL for the application's own code, for marks and for the kernel. */
	const char *library;
	/* It only starts a program or a thread. */
	bool is_launcher;
	/* It has no source, and stands at its caller's line. */
	bool is_builtin;
	enum work work;
};

struct origins {
	/* By frame id, and by thread id. */
	struct origin *frames;
	enum work *threads;
	/* It holds each library's name once, so that their addresses compare. */
	GStringChunk *names;
};

struct origins *origins_new(const struct profile *profile);
void origins_free(struct origins *origins);

/* Matches the parts of any language's names and files that differ from one start to the next. */
GRegex *serials_pattern(void);
