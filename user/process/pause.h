/* Stops a process in a way that cannot outlast the profiler: the kernel resumes it, even on
 * SIGKILL. */
#pragma once

#include "base/failure.h"
#include "types.h"

/* Calls the function, on another thread, while every thread of the process is stopped. */
bool with_process_paused(u32 pid, void (*work)(void *context), void *context, GError **error);
