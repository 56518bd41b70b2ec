/* Questions about the target's processes and threads. */
#pragma once

#include "kernel/kernel.h"

/* Runs a task iterator, and gives the elements that it wrote. */
GArray *kernel_iterate(const struct kernel *kernel, const char *program, guint element_size,
		       GError **error);

/* Tracks the target's present processes, and gives each once, as a struct adopted_process. */
GArray *kernel_adopt_processes(const struct kernel *kernel, GError **error);

/* What the BPF programs know the thread's address space by; 0 if it has none. */
u64 kernel_address_space(const struct kernel *kernel, u32 tid);

/* Tells the walkers of a runtime in the process with that key. */
void kernel_add_runtime(const struct kernel *kernel, u32 key, struct runtime_place place);

/*
 * The threads of one process of the target, as struct thread_snapshot; none once it is gone. The
 * program snapshot_threads must be in use.
 */
GArray *kernel_snapshot_threads(const struct kernel *kernel, u32 pid);
