/* Requests that are pieced together from samples, for a function that cannot be probed. */
#pragma once

#include "profile/profile.h"

/*
 * A copy in which each stack that holds a matching function has that for its endpoint. In a
 * timeline, a thread's successive stacks with the function are one request. Native functions count
 * only if the profile has no requests yet, since probes would have found theirs.
 */
struct profile *estimate_requests(const struct profile *profile, const GRegex *function);
