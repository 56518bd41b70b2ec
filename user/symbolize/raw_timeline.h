/* The slices of a recording with --timeline, until their stacks have names. It serves one thread.
 */
#pragma once

#include "symbolize/symbolizer.h"

struct raw_timeline;

struct raw_timeline *raw_timeline_new(void);
void raw_timeline_free(struct raw_timeline *timeline);

/* Times are on the monotonic clock. False for the slice that fills it, after which it adds no more.
 */
bool raw_timeline_add(struct raw_timeline *timeline, const struct count_key *key, u64 start,
		      u64 end);

/* Cuts the slices where their threads' contexts change. The function must settle every one. */
void raw_timeline_settle(struct raw_timeline *timeline, settle_function *settle, void *data);

/* Moves the slices to the profile, which the symbolizer has just filled. */
void raw_timeline_take(struct raw_timeline *timeline, struct sample_store *store,
		       struct symbolizer *symbolizer, struct profile *profile);
