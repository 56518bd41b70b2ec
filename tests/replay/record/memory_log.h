/* A live process as a source that remembers what was read from it, at one stop. */
#pragma once

#include "process/process.h"

struct memory_log;

/* The secrets are blotted out of all that is read, and so is the dead stack below the pointer. */
struct memory_log *memory_log_new(struct process *live, u64 stack_pointer, char **secrets);
void memory_log_free(struct memory_log *log);

/* It belongs to the log. */
struct process *memory_log_process(struct memory_log *log);
/* A floating PIECES_TYPE: the bytes that were read and, except in code, those around them. */
GVariant *memory_log_pieces(struct memory_log *log);

typedef struct memory_log MemoryLog;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryLog, memory_log_free)
