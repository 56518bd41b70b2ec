/*
 * The verifier takes most of the time of a start, for a program that holds every walker. libbpf
 * would wait for it, so such a program is verified on a thread of its own while the start goes on.
 */
#pragma once

#include <bpf/libbpf.h>
#include <glib.h>

/* Before an object is opened: has this done to the programs of perf events. */
void verifier_claim_programs(void);
/* Loads the object, and adds an item to the array for each program that is still being verified. */
int verifier_load(struct bpf_object_skeleton *skeleton, GPtrArray *pending);
/* Empties the array. The programs are then loaded, or else it is false and errno says why. */
bool verifier_await(GPtrArray *pending);
