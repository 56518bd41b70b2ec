/*
 * A process as it was at about one moment. Its private memory is copied in large reads, and kept
 * compressed. What it cannot write to is read from the process itself, when it is needed.
 */
#pragma once

#include "process/process.h"

/* docs/heap.md states it. */
#define MAX_COPIED_BYTES (UINT64_C(64) << 30)

/*
 * As struct address_range, for a search of a live process. A read of a page that it has never used
 * would cost it memory for page tables.
 */
GArray *anonymous_ranges_in_use(const struct process *live);

struct memory_copy;

struct memory_copy *memory_copy_take(u32 tid, GError **error);
void memory_copy_free(struct memory_copy *copy);

/* It lives as long as the copy, and serves one thread. A read costs about as much as a call. */
struct process *memory_copy_process(struct memory_copy *copy);
/*
 * The copy can be read only some dozens of times over, and after that every read fails. That ends
 * any walk that damaged memory would make endless. This fails once that has happened, or once a
 * read has failed because the process had ended.
 */
bool memory_copy_check(const struct memory_copy *copy, GError **error);

typedef struct memory_copy MemoryCopy;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryCopy, memory_copy_free)
