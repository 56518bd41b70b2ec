/* Every thread of some processes: its stack, what it waits for, and who holds that. */
#pragma once

#include "profile/profile.h"
#include "wait.h"

struct dumped_thread {
	/* Its tid is 0 if it is parked: its runtime has it, but no native thread runs it. */
	const struct thread *thread;
	/* NULL if it kept waking, and never ran long enough for a timer to catch it. */
	const struct stack *stack;
	enum thread_state state;
	bool holds_gvl;
	/* For a monitor, its class; else NULL. */
	const char *monitor;
	/* NULL if nobody does, or nobody knows. */
	const struct dumped_thread *holder;
};

struct dump {
	/* It owns the names, threads and stacks. */
	struct profile *profile;
	GArray *threads; /* struct dumped_thread */
	/* What the process's runtime calls its GVL. */
	const char *gvl_name;
};

struct dumps {
	GPtrArray *processes; /* struct dump */
	char **warnings;
	/* One of the processes that were asked for, if it had exited; else 0. */
	u32 exited;
};

/* Of these u32 pids and their descendants. */
struct dumps *dumps_take(GArray *pids, GError **error);
void dumps_free(struct dumps *dumps);

typedef struct dumps Dumps;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dumps, dumps_free)
