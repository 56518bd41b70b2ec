/* Every thread of one process: its stack, what it waits for, and who holds that. */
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
	char **warnings;
};

struct dump *dump_take(u32 pid, GError **error);
void dump_free(struct dump *dump);

typedef struct dump Dump;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_free)
