/* The checks that turn a later, obscure failure into an early one with a remedy. */
#pragma once

#include "machine/target.h"

/* Checks the target, the privileges and the kernel. For a cgroup it also finds the id. */
bool preflight(const struct target *target, u64 *cgroup_id, GError **error);
/* Adds a sentence, for g_free, about each privilege that a recording can do without, and lacks. */
void preflight_add_warnings(GPtrArray *warnings);
