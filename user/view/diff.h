/* What changed between two profiles, and whether it is more than sampling noise. */
#pragma once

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
};

struct function_change {
	uint32_t label;
	struct change self, total;
};

struct diff {
	/* Both profiles in one, with a value for each side, and the view of that. */
	struct profile *both;
	struct view *view;
	int64_t totals[2];
	/* After over before, for a function that did not change. */
	double scale;
	/* The scale is not the one of equal work, beyond noise. */
	bool rescaled;
	/* By label id. */
	struct function_change *changes;
};

/*
 * With `absolute` both runs did the same work, and values are compared as they are. Otherwise each
 * function is compared with those that did not change, so the runs may differ in length.
 */
struct diff *diff_new(const struct profile *before, const struct profile *after,
		      const struct view_options *options, bool absolute, GError **error);
void diff_free(struct diff *diff);

/* Whether its total reaches the view's cutoff on either side. */
bool diff_reaches_cutoff(const struct diff *diff, const struct function_change *function);

/* The change of its own value if that is beyond noise, or else that of its total. */
static inline const struct change *leading_change(const struct function_change *function)
{
	return function->self.verdict != NOISE ? &function->self : &function->total;
}

typedef struct diff Diff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)
