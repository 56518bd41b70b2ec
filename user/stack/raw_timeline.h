/* The slices of a recording with --timeline, until their stacks have names. */
#pragma once

#include "trigger/event.h"

struct raw_timeline;

struct raw_timeline *raw_timeline_new(struct capture *capture);
void raw_timeline_free(struct raw_timeline *timeline);

/* Times are on the monotonic clock. Past the limit it leaves a note, and adds no more. */
void raw_timeline_add(struct raw_timeline *timeline, const struct count_key *key, u64 start,
		      u64 end);
/* Moves the slices to the profile, which the symbolizer has just filled. */
void raw_timeline_take(struct raw_timeline *timeline, struct profile *profile);
