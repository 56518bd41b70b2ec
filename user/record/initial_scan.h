/* Learns the target as it is before the first sample. */
#pragma once

#include "kernel/kernel.h"
#include "process/jit_names.h"
#include "stack/catalog.h"

struct initial_scan {
	const struct target *target;
	const struct kernel *kernel;
	struct catalog *catalog;
	struct jit_names *jit_names;
	/* Every file of a process that was named is compiled, and not only the common ones. */
	bool needs_tables;
};

bool scan_target(const struct initial_scan *scan, GError **error);
