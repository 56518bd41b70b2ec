/* Adding one profile to another. */
#pragma once

#include "base/failure.h"
#include "profile/profile.h"

/* False unless both hold the same values of the same event. */
bool profiles_comparable(const struct profile *a, const struct profile *b, GError **error);

/* Fails, and changes nothing, unless the samples of both mean the same. */
bool profile_merge(struct profile *into, const struct profile *from, GError **error);

/* Adds every sample. Value i of `into` gets value sources[i] of `from`, or nothing for -1. */
void profile_add_samples(struct profile *into, const struct profile *from, const int *sources);

int64_t profile_total(const struct profile *profile, unsigned value_index);
/* The number of independent observations behind a value, which is what its noise depends on. */
double profile_observations(const struct profile *profile, unsigned value_index);
