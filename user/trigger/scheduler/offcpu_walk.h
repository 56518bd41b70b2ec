/*
 * Walks threads that are off the CPU from user space, without stopping them. A walk counts only if
 * the thread has not run between a look before it and a look after it. One walker serves one
 * thread.
 */
#pragma once

#include "kernel/kernel.h"
#include "stack/catalog.h"
#include "stack/record_sink.h"

struct offcpu_walker;

struct walked_thread {
	struct thread_snapshot snapshot;
	struct wait wait;
	/* Its id; 0 if the thread ran meanwhile. */
	u64 stack;
};

/* Before the load. */
void offcpu_walker_configure(struct kernel *kernel);

/* Stacks and their symbols go to the sink. */
struct offcpu_walker *offcpu_walker_new(const struct kernel *kernel, struct catalog *catalog,
					struct record_sink sink);
void offcpu_walker_free(struct offcpu_walker *walker);
/* Drops what it knows of processes, which refers to files of the catalog. */
void offcpu_walker_forget(struct offcpu_walker *walker);

/*
 * The process's threads, as struct walked_thread: those whose tids are in the set, or all if it is
 * NULL. Empty once the process is gone.
 */
GArray *offcpu_walk(struct offcpu_walker *walker, u32 pid, GHashTable *tids);
/* The runtime's ids, as u64, for those of its threads that have no native thread now. */
GArray *offcpu_list_parked(struct offcpu_walker *walker, u32 pid);
/* Those, as struct walked_thread. Their tid is 0. */
GArray *offcpu_walk_parked(struct offcpu_walker *walker, const struct raw_thread *any_thread,
			   const GArray *threads);
/* Whether the thread holds what another of its process waits for. */
bool offcpu_holds(struct offcpu_walker *walker, const struct walked_thread *thread,
		  const struct wait *wait);
/* The one that is asked about waits. NULL if the last walk of the process found none. */
const struct runtime *offcpu_runtime(struct offcpu_walker *walker, u32 pid);

typedef struct offcpu_walker OffcpuWalker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OffcpuWalker, offcpu_walker_free)
