/*
 * What a JIT says of its code in /tmp/perf-PID.map: lines of START SIZE NAME, with no times. A JIT
 * reuses addresses, so each entry is dated by when it appeared. Times are g_get_monotonic_time's.
 */
#pragma once

#include <glib.h>

#include "types.h"

struct perf_map;

/* Something happened after since, and no later than until. */
struct time_range {
	gint64 since;
	gint64 until;
};

struct perf_map *perf_map_new(void);
void perf_map_free(struct perf_map *map);

/*
 * Reads what the file has gained, or all of it if it was rewritten; fd is -1 while there is none.
 * Rather than hold more than about room bytes, it forgets the older entries. True if it read any.
 */
bool perf_map_update(struct perf_map *map, int fd, size_t room);
size_t perf_map_bytes(const struct perf_map *map);

/* NULL if the address had no name during the range, or may have had two. Valid until an update. */
const char *perf_map_find(const struct perf_map *map, u64 address, struct time_range range);

typedef struct perf_map PerfMap;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfMap, perf_map_free)
