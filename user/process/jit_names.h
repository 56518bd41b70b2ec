/*
 * Names for generated code, from the perf map of each process that has any. The file is found as
 * the process sees it, and followed until the process ends. It serves one thread.
 */
#pragma once

#include "process/perf_map.h"

struct jit_names;

struct jit_names *jit_names_new(void);
void jit_names_free(struct jit_names *names);

/* The process runs generated code: follows its map from now on, though it may have none yet. */
void jit_names_watch(struct jit_names *names, u32 pid, u32 tid);
/* The same, but only if it has a map. Entries that are read before a sample are surely older. */
void jit_names_look(struct jit_names *names, u32 pid, u32 tid);
/* Reads what the maps have gained. */
void jit_names_update(struct jit_names *names);
/* Lets go of the maps of processes that had ended by then. */
void jit_names_forget(struct jit_names *names, gint64 time);

/* It grows when the map changes. Samples of different eras are best kept apart: shorter ranges. */
u32 jit_names_era(struct jit_names *names, u32 pid);
/* NULL unless the address had one name throughout the range. The caller frees it. */
char *jit_names_find(struct jit_names *names, u32 pid, u64 address, struct time_range range);
/* Adds a sentence, for g_free, about each map that is there and is not used. */
void jit_names_add_warnings(struct jit_names *names, GPtrArray *warnings);
