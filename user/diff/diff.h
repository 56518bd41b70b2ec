/* What changed between two profiles, and whether it is more than sampling noise. */
#pragma once

#include "base/statistics.h"
#include "view/view.h"

/* The indexes of a diff's two values. */
enum side {
	BEFORE,
	AFTER
};

enum verdict {
	NOISE,
	GREW,
	SHRANK
};

struct change {
	int64_t values[2];
	/* 0.2 for 20% more than was to be expected; infinite for what is new. */
	double growth;
	enum verdict verdict;
	/* If both sides did the same work it grew, and the scale hides that. */
	bool is_hidden;
};

struct function_change {
	uint32_t label;
	struct change self, total;
};

enum diff_mode {
	/* Each function is compared with those that did not change, so runs may differ in length.
	 */
	DIFF_RELATIVE,
	/* Every run did the same work, and values are compared as they are. */
	DIFF_ABSOLUTE,
	/* Values are compared for each second of recording. */
	DIFF_RATES,
	/* And for each request. It takes the place of the first and the last, for two runs that
	 * have requests. */
	DIFF_PER_REQUEST,
};

enum {
	DIFF_MAX_RUNS = 100
};

struct diff_side {
	const struct profile *const *runs;
	unsigned count;
};

struct diff {
	/* Both profiles in one, with a value for each side, and the view of that. */
	struct profile *both;
	struct view *view;
	int64_t totals[2];
	/* Each side's values are the sum of this many runs. */
	unsigned runs[2];
	int64_t duration_ns[2];
	/* Each side's first run, and with DIFF_PER_REQUEST the requests that the view picks in it.
	 */
	const struct profile *firsts[2];
	uint64_t requests[2];
	/* NULL, or the view's own choice of requests. */
	GRegex *any_request;
	/* The time that one of each side's values stands for, or 0. */
	int64_t value_ns[2];
	enum diff_mode mode;
	/* Observations for each unit of value. */
	struct counts per_value;
	/* After over before, for a function that did not change. */
	double scale;
	/* What the scale is if both sides did the same work. */
	double equal_work;
	/* The scale is not the one of equal work, beyond noise. */
	bool rescaled;
	/* By label id. */
	struct function_change *changes;
};

/* With several runs on a side, a change must also be beyond the noise between runs. It borrows the
 * profiles. */
struct diff *diff_new(const struct diff_side sides[2], const struct view_options *options,
		      enum diff_mode mode, GError **error);
void diff_free(struct diff *diff);

/* Whether its total reaches the view's cutoff on either side. */
bool diff_reaches_cutoff(const struct diff *diff, const struct function_change *function);

/*
 * The struct function_change of those that reach the cutoff, the most telling first: the own
 * functions that explain the change, then those whose own value changed, then their callers.
 */
GArray *diff_ranking(const struct diff *diff);
/* NULL, or a sentence which names the function whose growth the scale may hide. */
char *diff_warning(const struct diff *diff);

/* The change of its own value if that is beyond noise, or else that of its total. */
static inline const struct change *leading_change(const struct function_change *function)
{
	return function->self.verdict != NOISE ? &function->self : &function->total;
}

typedef struct diff Diff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)
