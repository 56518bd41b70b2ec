/* The saved profiles that a command is given. */
#pragma once

#include "base/failure.h"
#include "profile/profile.h"

/* Since the Unix epoch; 0 leaves that end open. */
struct span {
	int64_t since_ns, until_ns;
};

/* All zeros takes everything. */
struct input_filter {
	/* A file with a timeline is cut to it. Any other that overlaps it is read whole. */
	struct span span;
	/* Instead, one is read if its middle is inside, so that two spans never share it. */
	bool goes_by_middle;
	/* KEY=VALUE: the samples that have them all are kept. */
	char **labels;
	/* See profile_keep_periods. */
	bool keeps_periods;
};

/* Adds --label. */
void add_label_option(GOptionContext *context, char ***labels);
bool check_labels(char *const *labels, GError **error);

/*
 * Reads files, the agent's folders, or stdin for "-", into one profile, and prints the warnings. A
 * folder's damaged files are named and left out, which sets is_partial: the command must then fail.
 */
struct profile *read_inputs(char *const *paths, int count, const struct input_filter *filter,
			    bool *is_partial, GError **error);

/* 15m for that long ago, or 14:30, 2026-01-31, 2026-01-31 14:30:05, with Z or +01:00 or local. */
bool parse_moment(const char *option, const char *text, int64_t *moment_ns, GError **error);
/* Two such moments as FROM..TO, of which one may be left out. */
bool parse_span(const char *option, const char *text, struct span *span, GError **error);

/* Drops the "--" that may stand before the operands, and returns their number. */
int count_operands(int argc, char **argv);
