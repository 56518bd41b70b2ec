/*
 * Works out which thread served each request, and when, from who read it and who answered it:
 *
 * - A thread that answers what it has read served it from the read, until it read another.
 * - One that answers what a thread that only reads has handed it, served that from the read or from
 *   its own last answer, whichever is later.
 * - Where requests roam among threads that all read and answer, as goroutines do, the first holds
 *   only for a request that was alone in its process.
 *
 * Any other time is no single request's. It serves the thread of its ledger.
 */
#pragma once

#include "request/ledger.h"

struct tracker;

/* It can say what a thread was doing at least as far back as this many records. */
struct tracker *tracker_new(struct ledger *ledger, u32 memory);
void tracker_free(struct tracker *tracker);

/* The line names a request that has begun, and is taken. */
void tracker_begin(struct tracker *tracker, const struct raw_request *news, char *line);
/* Any other news. */
void tracker_update(struct tracker *tracker, const struct raw_request *news);
/* Now and then: drops the requests of processes that have been gone for a while. */
void tracker_bury(struct tracker *tracker, u64 now, bool (*is_gone)(u32 pid));
/* The recording has stopped: the requests that are under way go to the ledger. */
void tracker_finish(struct tracker *tracker, u64 now);
/* The number of requests that it gave up on since the last call. */
u64 tracker_take_lost(struct tracker *tracker);

/*
 * Turns a count's context, which is a time, into the ledger's or 0, and says until when that holds.
 * False if it depends on a request that has not ended, unless the time is before the deadline.
 */
bool tracker_settle(struct tracker *tracker, const struct raw_thread *thread, u64 deadline,
		    u64 *context, u64 *until);
