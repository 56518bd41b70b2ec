/*
 * How a runtime's suspended tasks are read: coroutines, fibers or virtual threads that have a stack
 * and no thread. The process is live, and runs on, so anything may be half changed.
 */
#pragma once

#include "runtime/heap.h"

enum {
	/* A list may end once it has this many. */
	MAX_TASKS = 100000
};

struct task_place {
	/* Never 0. It stays the same if the task is moved. */
	u64 id;
	u64 address;
};

/* The strings are the caller's to free. */
struct task_words {
	/* What tells it from others, such as its name in quotes. */
	char *label;
	/* NULL, or what it awaits, where the state of its wait says too little. */
	char *awaited;
};

struct runtime_tasks {
	/* What the runtime calls one. */
	const char *noun;

	/* NULL with no error if this process can have none. The target outlives the reader. */
	void *(*open)(const struct heap_target *target, GError **error);
	void (*close)(void *reader);
	/* NULL, or 0 while objects are being moved, and else a number that changes when they are.
	 */
	u64 (*epoch)(void *reader);
	/* Appends struct task_place. False if it may have missed some: it is then asked again. */
	bool (*list)(void *reader, GArray *places, GError **error);
	/*
	 * Gives the target's walk, which is fresh, the task's frames and its wait. False if it is
	 * running or has ended. A wait that is not for a lock may have a task for its holder.
	 */
	bool (*walk)(void *reader, u64 address, struct task_words *words);
	/* After the walks: the id of the task that a wait's holder stands for. NULL if it is that.
	 */
	u64 (*holding_task)(void *reader, u64 holder);
};
