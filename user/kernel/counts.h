/* Moves the kernel's counts to user space, losing none to a walk that is still under way. */
#pragma once

#include "kernel/kernel.h"
#include "stack/sample_store.h"

/* Turns the programs to the other counts map, and empties the one that they were filling. */
void drain_counts(struct wholestack_bpf *bpf, struct sample_store *store);
