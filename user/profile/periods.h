/* The profiles that were merged into one, kept apart: the agent's periods, or a diff's runs. */
#pragma once

#include "profile/profile.h"

enum {
	/* Past this, neighbours in time are joined. */
	MAX_PERIODS = 1024
};

/* What one period added to a sample. */
struct portion {
	uint32_t sample;
	int64_t values[PROFILE_MAX_VALUES];
};

struct period {
	/* Since the Unix epoch. Once periods are joined, there may be gaps between the two. */
	int64_t start_ns, end_ns;
	int64_t recorded_ns;
	/* The number that were joined. */
	unsigned count;
	GArray *portions; /* struct portion */
};

/* From here on each profile that is added is a period. What it holds already is the first. */
void profile_keep_periods(struct profile *profile);
/* A period with the times of `from`, whose portions the caller adds. */
GArray *profile_add_period(struct profile *profile, const struct profile *from);
