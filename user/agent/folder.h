/* A folder with a saved profile for each period. Files of other names are left alone. */
#pragma once

#include "agent/destination.h"

struct period_file {
	char *path;
	int64_t start_ns, duration_ns;
	uint64_t bytes;
};

/* Makes the folder if need be. The oldest files go once the size or the age (microseconds, 0 for
 * any) is past its limit, or the disk is full. */
struct destination *folder_open(const char *path, uint64_t max_bytes, gint64 max_age,
				GError **error);

/* Its struct period_file, oldest first. */
GPtrArray *folder_list(const char *path, GError **error);

enum {
	/* Nanoseconds since 1970 outgrow 63 bits soon after it. */
	LAST_YEAR = 2200
};

static inline int64_t epoch_ns(GDateTime *time)
{
	return (g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time)) *
	       1000;
}
