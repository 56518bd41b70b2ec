/*
 * Which program each thread belongs to, and which frames are that program's own. Processes are one
 * program if they have the same name and the same entry, as a server's workers do.
 */
#pragma once

#include "profile/origins.h"

struct program {
	const char *name;
	/* Its language, or NULL. */
	const char *language;
	/* The library or the file in which most of its stacks begin, past the launchers; or NULL.
	 */
	const char *entry;
	/* It has no code of its own, so it is taken to be installed as the library of its entry. */
	bool is_library;
	/* It has own code beyond a launcher. */
	bool has_own_code;
	GArray *pids; /* uint32_t */
};

struct programs {
	struct origins *origins;
	GArray *list; /* struct program */
	/* By thread id, an index into the list. */
	uint32_t *of_thread;
	/* By frame id, the bits of enum frame_trait. */
	uint8_t *traits;
	/* A pattern picks the own frames. */
	bool by_pattern;
};

enum frame_trait {
	TRAIT_LANGUAGE = 1 << 0,
	TRAIT_NATIVE = 1 << 1,
	/* In no library, or picked by the pattern. */
	TRAIT_OWN = 1 << 2,
	TRAIT_LAUNCHER = 1 << 3,
};

/* With a pattern, the own frames are those whose path or name it matches. */
struct programs *programs_new(const struct profile *profile, const GRegex *own);
void programs_free(struct programs *programs);

static inline const struct program *program_of(const struct programs *programs, uint32_t thread)
{
	return &g_array_index(programs->list, struct program, programs->of_thread[thread]);
}

/* Beside a language, native code is the runtime's or an extension's. */
static inline bool frame_is_own(const struct programs *programs, const struct program *program,
				uint32_t frame)
{
	unsigned traits = programs->traits[frame];

	if (programs->by_pattern)
		return traits & TRAIT_OWN;
	if (!(traits & (program->language ? TRAIT_LANGUAGE : TRAIT_NATIVE)))
		return false;
	if (traits & TRAIT_OWN)
		return !(traits & TRAIT_LAUNCHER && program->language && program->has_own_code);
	return program->is_library && programs->origins->frames[frame].library == program->entry &&
	       !programs->origins->frames[frame].is_builtin;
}
