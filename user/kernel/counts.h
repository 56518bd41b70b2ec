/* Moves the kernel's counts to user space, losing none to a walk that is still under way. */
#pragma once

#include "kernel/kernel.h"

struct kernel_count {
	struct count_key key;
	struct amount amount;
};

/* The map that is being filled should be emptied now. */
bool kernel_counts_are_crowded(const struct kernel *kernel);

/*
 * Turns the programs to the other counts map, and gives the struct kernel_count of the one that
 * they were filling. Only one thread may call it.
 */
GArray *kernel_take_counts(struct kernel *kernel);
