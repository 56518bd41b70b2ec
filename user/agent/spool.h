/* A bounded queue in front of a destination, and the thread that empties it. Adding never waits. */
#pragma once

#include "agent/destination.h"

struct spool;

/* In parcels. */
struct spool_account {
	uint64_t delivered;
	/* Those that the destination would not take, and those for which room or time ran out. */
	uint64_t refused, abandoned;
	/* The last attempt failed. */
	bool failing;
};

/* Takes the destination. The messages come from any thread. */
struct spool *spool_new(struct destination *destination, uint64_t max_bytes,
			void (*say)(const char *format, ...));
void spool_free(struct spool *spool);

const char *spool_name(const struct spool *spool);
void spool_add(struct spool *spool, const struct profile *profile);

/* Starts the last attempt at what is queued, which ends by that time on the monotonic clock. */
void spool_close(struct spool *spool, gint64 deadline);
/* Waits for that. */
struct spool_account spool_finish(struct spool *spool);
