/*
 * The requests that have ended since the last profile, and what the contexts of their samples stand
 * for. The slowest of each endpoint have a context of their own, and the others share one.
 */
#pragma once

#include "profile/requests.h"
#include "stack/sample_store.h"

struct ledger;

/* The contexts that are no request's. */
enum {
	CONTEXT_IDLE = 1,
	CONTEXT_SEVERAL,
	FIRST_REQUEST_CONTEXT,
};

struct ledger_entry {
	u64 id;
	const char *line;
	struct raw_thread thread;
	/* Its start is on the monotonic clock, and its thread is not set. */
	struct served_request request;
};

/* The store is asked for the paths of cgroups. */
struct ledger *ledger_new(struct sample_store *store, u16 max_endpoints);
void ledger_free(struct ledger *ledger);

/* Gives the context of its samples. */
u64 ledger_add(struct ledger *ledger, const struct ledger_entry *entry);
/* A context for one that has not ended. It has its id until the next profile is taken. */
u64 ledger_foresee(struct ledger *ledger, u64 id, const char *line);

void ledger_label(const struct ledger *ledger, u64 context, GString *labels);
/* Moves the requests to the profile, whose samples have all been labelled. Gives their number. */
u64 ledger_take(struct ledger *ledger, struct profile *profile);
