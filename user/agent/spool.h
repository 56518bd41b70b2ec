/* A bounded queue in front of a destination, and the thread that empties it. Adding never waits for
 * it. */
#pragma once

#include "agent/destination.h"

struct spool;

struct spool_account {
	/* In profiles. */
	uint64_t delivered;
	/* Those that the destination would not take, and those for which room or time ran out. */
	uint64_t refused, abandoned;
	/* At the end: those that stay in the folder. */
	uint64_t kept;
	/* Attempts that are to be made again. */
	uint64_t failures;
	/* What waits now, and what has been sent and is done with. */
	uint64_t bytes, sent_bytes;
	/* The last attempt failed. */
	bool failing;
};

/*
 * Takes the destination. With a folder, the parcels outlast the process, and those that an earlier
 * one left are sent first. The messages come from any thread.
 */
struct spool *spool_new(struct destination *destination, uint64_t max_bytes, const char *folder,
			void (*say)(const char *format, ...));
void spool_free(struct spool *spool);

/* Any thread may call these two. */
const struct destination *spool_destination(const struct spool *spool);
struct spool_account spool_account(struct spool *spool);
void spool_add(struct spool *spool, const struct profile *profile);

/* Starts the last attempt at what is queued, which ends by that time on the monotonic clock. */
void spool_close(struct spool *spool, gint64 deadline);
/* Waits for that. */
struct spool_account spool_finish(struct spool *spool);
