/* What a profile may know of each thread besides its totals: when, and its dealings with the GVL.
 */
#pragma once

#include "profile/profile.h"
#include "wait.h"

enum {
	/* In one recording. */
	MAX_RECORDED_SLICES = 2000000
};

/* A stretch of one thread's time. Its state is in its stack: see states.h. */
struct slice {
	int64_t start_ns; /* since the Unix epoch */
	int64_t duration_ns;
	uint32_t thread;
	uint32_t stack;
};

/* Several may be about one thread, and then they add up. */
struct gvl_counts {
	uint32_t pid;
	uint32_t tid;
	uint32_t events[GVL_EVENTS];
};

/* Its thread and stack get a sample too, of zeros if they had none. */
void profile_add_slice(struct profile *profile, const struct slice *slice);
/* Adds another's slices and GVL counts. The tables give its threads and stacks their new ids. */
void profile_add_timeline(struct profile *into, const struct profile *from, const uint32_t *threads,
			  const uint32_t *stacks);

/* A copy of its slices: those of one pid and tid together, and each thread's in order of time. */
GArray *slices_by_thread(const struct profile *profile);
bool slices_share_thread(const struct profile *profile, const struct slice *a,
			 const struct slice *b);

/* How much of the slice lies between these times. */
static inline int64_t slice_overlap(const struct slice *slice, int64_t since_ns, int64_t until_ns)
{
	return MAX(MIN(slice->start_ns + slice->duration_ns, until_ns) -
			   MAX(slice->start_ns, since_ns),
		   0);
}

/*
 * By sample id, its value for each nanosecond of its slices, or 0 if it has none: a sample's value
 * is taken to be spread evenly over them. The caller frees the array.
 */
double *timeline_rates(const struct profile *profile, unsigned value_index);
