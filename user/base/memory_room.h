/* How much memory there is, for work that may need a great deal of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether a twentieth of the machine's memory would still be free after taking so many bytes. */
bool memory_has_room(uint64_t bytes);
/* A process's anonymous memory, resident or swapped out, in bytes. 0 if it is gone. */
uint64_t anonymous_memory_of(uint32_t tid);
/* If memory runs out after all, as in a cgroup with a limit, the kernel then ends this process
 * first. */
void volunteer_for_oom_killer(void);
