/*
 * The noise between the runs of a diff. Most of it is the machine's speed, which all functions of a
 * run share: it can be told from a change as long as some part of the program did not change.
 */
#pragma once

#include "diff/diff.h"

/* NULL with one run a side. It borrows from the diff. */
struct runs *runs_new(const struct diff *diff);
void runs_free(struct runs *runs);

/* From here on, each function is measured as a share of its run. */
void runs_measure_by_share(struct runs *runs);
/*
 * Finds the part of the program that did not change. If that moved by no more than the runs differ,
 * functions are measured against it from here on, and the result is its ratio of after to before.
 * Otherwise the result is 0. Ratios are of observations; `threshold` is that of sampling noise.
 */
double runs_discount_machine(struct runs *runs, double equal_work, double threshold);

/* Whether a label's values are further from this ratio than the runs differ. */
bool runs_show_change(const struct runs *runs, uint32_t label, bool is_self, double ratio);

typedef struct runs Runs;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runs, runs_free)
