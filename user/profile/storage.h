/* Ways to make a profile cheaper, for those who fill large ones or many. */
#pragma once

#include "profile/profile.h"

/*
 * Like profile_new, but it shares the other's strings. They last until all the profiles that share
 * them are freed, and one thread at a time may add to any of those.
 */
struct profile *profile_new_beside(const struct profile *other, const char *event,
				   const struct value_type *types, unsigned count);

/* Like profile_add_frame, for another profile's frame. It reads no text if they share strings. */
uint32_t profile_copy_frame(struct profile *into, const struct profile *from, uint32_t id);

/* Frees what serves only profile_add_stack, which may not be called again. */
void profile_seal(struct profile *profile);
