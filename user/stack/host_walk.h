/* Runs the walkers in user space: the host's side of bpf/walk/env.h. One serves one thread. */
#pragma once

#include "stack/catalog.h"
#include "stack/late_sample.h"
#include "stack/record_sink.h"

struct host_walk;

/* Symbols go to the sink. */
struct host_walk *host_walk_new(struct catalog *catalog, struct record_sink sink);
void host_walk_free(struct host_walk *host);
/* Makes it remember names between walks, as BPF does. They must all be of one process. */
void host_walk_remember(struct host_walk *host);

/* A fresh walk over the memory of a process that catalog_scan has seen. */
struct walk *host_walk_begin(struct host_walk *host, const struct process *process);
/* Fills MAX_RUNTIMES places, as a walk's hints. It examines the process's files. */
void host_walk_find_runtimes(struct catalog *catalog, const struct process *process,
			     struct runtime_place *places);

/*
 * Goes on with the native walk of an unfinished sample, over what it took along, and else over the
 * process. Without a process it is left as far as it got. The result lasts until the next walk.
 */
const struct raw_stack *host_walk_finish(struct host_walk *host, const struct process *process,
					 const struct late_sample *sample);

typedef struct host_walk HostWalk;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostWalk, host_walk_free)
