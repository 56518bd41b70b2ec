/* Runs the walkers in user space: the host's side of bpf/walk/env.h. One serves one thread. */
#pragma once

#include "stack/catalog.h"
#include "stack/sample_store.h"

struct host_walk;

/* Symbols go to the store, if there is one. */
struct host_walk *host_walk_new(struct catalog *catalog, struct sample_store *store);
void host_walk_free(struct host_walk *host);

/* A fresh walk over the live memory of a process that catalog_scan has seen. */
struct walk *host_walk_begin(struct host_walk *host, const struct process *process);
/* An address in the code of the process's runtime, or 0. It examines the process's files. */
u64 host_walk_find_runtime(struct catalog *catalog, const struct process *process);

/*
 * Goes on with the native walk of an unfinished sample, over its copy of the stack. Without a
 * process it is left as far as it got. The result lasts until the next walk.
 */
const struct raw_stack *host_walk_finish(struct host_walk *host, const struct process *process,
					 const struct raw_stack *unfinished);

typedef struct host_walk HostWalk;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostWalk, host_walk_free)
