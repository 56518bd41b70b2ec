/* What a running agent leaves in its folder, and holds open. */
#pragma once

#include "profile/profile.h"
#include "support/suite.h"

#define PERIODS scratch_path("profiles")

guint count_periods(void);
void await_periods(guint more);
/* The test fails if it cannot be read. */
struct profile *load_profile(const char *path);
/* The descriptors of that process whose paths hold the name. */
int count_open(int pid, const char *name);
