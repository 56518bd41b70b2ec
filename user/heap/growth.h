/* What grew between two snapshots. */
#pragma once

#include "profile/profile.h"

/*
 * A profile of the stacks that hold more than they did, by as much. The rest is summed up in its
 * facts. Frames and stacks are added to `before`, for looking them up.
 */
struct profile *heap_growth(struct profile *before, const struct profile *after);
