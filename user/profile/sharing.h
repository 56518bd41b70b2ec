/*
 * Profiles that keep their strings together, so that a frame goes from one to another without its
 * text being read. The strings last until all those profiles are freed, and one thread at a time
 * may add to any of them.
 */
#pragma once

#include "profile/profile.h"

/* Like profile_new, but it shares the other's strings. */
struct profile *profile_new_beside(const struct profile *other, const char *event,
				   const struct value_type *types, unsigned count);

/* Like profile_add_frame, for a frame of any other profile. */
uint32_t profile_copy_frame(struct profile *into, const struct profile *from, uint32_t id);
