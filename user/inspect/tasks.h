/* Walks the suspended tasks of one live process, without stopping it. */
#pragma once

#include "stack/catalog.h"
#include "stack/record_sink.h"

struct task_walker;

struct walked_task {
	u64 id;
	/* Such as: task "Task-1" */
	char *title;
	/* May be NULL. */
	char *awaited;
	struct wait wait;
	/* Its id; 0 if the task kept changing. */
	u64 stack;
};

/* Stacks and their symbols go to the sink. NULL if the process has no runtime that has tasks. */
struct task_walker *task_walker_new(struct catalog *catalog, struct record_sink sink, u32 pid);
void task_walker_free(struct task_walker *walker);

/* Appends struct walked_task. False if some may be missing. */
bool task_walker_walk(struct task_walker *walker, GArray *tasks, GError **error);
/* After that: the id that a task would have, if it were the holder of this wait. */
u64 task_walker_holder(struct task_walker *walker, const struct wait *wait);

void walked_task_clear(gpointer task);

typedef struct task_walker TaskWalker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TaskWalker, task_walker_free)
