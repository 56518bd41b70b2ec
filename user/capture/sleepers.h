/*
 * Walks threads that are off the CPU from user space, without stopping them. A walk counts only if
 * the thread has not run between a look before it and a look after it. One walker serves one
 * thread.
 */
#pragma once

#include "capture/event_type.h"

struct sleepers;

struct sleeper {
	struct thread_snapshot snapshot;
	struct wait wait;
	/* Its id in the harvest; 0 if the thread ran meanwhile. */
	u64 stack;
};

/* For an event's configure. */
void sleepers_configure(struct wholestack_bpf *bpf);

struct sleepers *sleepers_new(struct capture *capture);
void sleepers_free(struct sleepers *sleepers);

/*
 * The process's threads, as struct sleeper: those whose tids are in the set, or all if it is NULL.
 * Empty once the process is gone.
 */
GArray *sleepers_walk(struct sleepers *sleepers, u32 pid, GHashTable *tids);
/* The runtime's ids, as u64, for those of its threads that have no native thread now. */
GArray *sleepers_list_parked(struct sleepers *sleepers, u32 pid);
/* Those, as struct sleeper. Their tid is 0. */
GArray *sleepers_walk_parked(struct sleepers *sleepers, const struct raw_thread *any_thread,
			     const GArray *threads);
/* Whether the thread holds what another of its process waits for. */
bool sleepers_holds(struct sleepers *sleepers, const struct sleeper *thread,
		    const struct wait *wait);
/* NULL if the last walk of the process found none. */
const struct runtime *sleepers_runtime(struct sleepers *sleepers, u32 pid);

typedef struct sleepers Sleepers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sleepers, sleepers_free)
