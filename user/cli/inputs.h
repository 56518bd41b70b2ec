/* The saved profiles that a command is given. */
#pragma once

#include "base/failure.h"
#include "profile/profile.h"

/* All zeros takes everything. */
struct input_filter {
	/* Profiles that overlap this range are read whole. Since the Unix epoch. */
	int64_t since_ns, until_ns;
	/* KEY=VALUE: the samples that have them all are kept. */
	char **labels;
};

/*
 * Reads files, the agent's folders, or stdin for "-", into one profile, and prints the warnings. A
 * folder's damaged files are named and left out, which sets is_partial: the command must then fail.
 */
struct profile *read_inputs(char *const *paths, int count, const struct input_filter *filter,
			    bool *is_partial, GError **error);

/* 15m for that long ago, or 14:30, 2026-01-31, 2026-01-31 14:30:05, with Z or +01:00 or local. */
bool parse_moment(const char *option, const char *text, int64_t *moment_ns, GError **error);

/* Drops the "--" that may stand before the operands, and returns their number. */
int count_operands(int argc, char **argv);
