/* Every thread and suspended task of some processes: its stack, what it waits for, and who holds
 * that. */
#pragma once

#include "profile/profile.h"
#include "wait.h"

struct dumped_thread {
	/* Its tid is 0 if it is parked: its runtime has it, but no native thread runs it. */
	const struct thread *thread;
	/* NULL unless it is a task: then what to call it, and what it awaits or NULL. */
	const char *title, *awaited;
	/* NULL if it kept waking, and never ran long enough for a timer to catch it. */
	const struct stack *stack;
	enum thread_state state;
	bool holds_gvl;
	/* For a monitor, its class; else NULL. */
	const char *monitor;
	/* Of a lock, NULL if nobody holds it or nobody knows; else the task that a task awaits. */
	const struct dumped_thread *holder;
	/* It is another's holder. */
	bool is_holder;
};

struct dump {
	/* It owns the names, threads and stacks. */
	struct profile *profile;
	/* struct dumped_thread: that many threads, and then the tasks. */
	GArray *threads;
	guint thread_count;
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
