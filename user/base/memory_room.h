/* How much memory there is, for work that may need a great deal of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether a twentieth of the machine's memory would still be free after taking so many bytes. */
bool memory_has_room(uint64_t bytes);
/* A process's anonymous memory, resident or swapped out, in bytes. 0 if it is gone. */
uint64_t anonymous_memory_of(uint32_t tid);
/* If memory runs out after all, as in a cgroup with a limit, the kernel then ends this process
 * first. */
void volunteer_for_oom_killer(void);

/*
 * Gives the block back, and asks for huge pages for a large one. Random reads of such an array
 * otherwise spend much of their time in the page tables.
 */
void *in_huge_pages(void *block);
#define NEW_LARGE(type, count) ((type *)in_huge_pages(g_new0(type, count)))
#define RENEW_LARGE(type, block, count) ((type *)in_huge_pages(g_renew(type, block, count)))
