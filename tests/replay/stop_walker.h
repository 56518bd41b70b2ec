/* Walks, orders and names the stack of a stopped thread, in the same way live and in a replay. */
#pragma once

#include "arch_replay.h"
#include "stack/host_walk.h"
#include "symbolize/symbolizer.h"

/* One serves all the stops of a build. */
struct stop_walker {
	struct catalog *catalog;
	struct sample_store *store;
	struct symbolizer *symbolizer;
	struct host_walk *host;
};

struct stopped_thread {
	struct process *process;
	struct ptrace_registers registers;
	bool is_main;
};

/* Folded, root first, with the folders of files left out. */
struct spelled_stack {
	/* Language frames and marks: with their files and lines, and by their names alone. */
	char *backtrace;
	char *names;
	/* Every frame. */
	char *order;
};

struct stop_walker *stop_walker_new(void);
void stop_walker_free(struct stop_walker *walker);

/* Finds the process's runtime, lays it out, and runs its layout check. NULL if any step fails. */
const struct code_file *stop_walker_check(struct stop_walker *walker,
					  const struct stopped_thread *thread, GError **error);
/* The result lasts until the next walk or check. */
const struct raw_stack *stop_walker_walk(struct stop_walker *walker,
					 const struct stopped_thread *thread);
struct spelled_stack stop_walker_spell(struct stop_walker *walker, const struct raw_stack *stack);
void spelled_stack_clear(struct spelled_stack *stack);

typedef struct stop_walker StopWalker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StopWalker, stop_walker_free)
typedef struct spelled_stack SpelledStack;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpelledStack, spelled_stack_clear)
