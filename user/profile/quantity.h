/* A profile's values in units that people read. */
#pragma once

#include "profile/profile.h"

struct quantity {
	char text[32];
};

/* "1.2 s", "34 MB" in powers of 1000, or a count in full. */
struct quantity quantity_of(const struct profile *profile, unsigned value_index, double value);
struct quantity quantity_of_time(double ns);
/* Whether it is a time or a size, and so shown with its unit. */
bool value_has_unit(const struct profile *profile, unsigned value_index);
/* Whether it is what is held at the end, not what happened meanwhile. */
bool value_is_level(const struct profile *profile, unsigned value_index);
