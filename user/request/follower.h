/* Follows a target's requests for a recording, and serves that recording's thread. */
#pragma once

#include "kernel/kernel.h"
#include "request.h"
#include "symbolize/raw_timeline.h"

struct follower;

/* What the user asked for. */
struct following {
	bool is_wanted;
	/* 0 for the default. */
	u16 max_endpoints;
	/* NULL, or the functions whose calls are the requests, in place of what sockets carry. */
	GRegex *function;
};

/* Of all the profiles taken so far. */
struct request_tally {
	bool is_kept, is_of_calls;
	u64 count;
	uint64_t unfollowed[UNFOLLOWED_KINDS];
};

/* Before the load. */
void follower_configure(const struct following *options, struct kernel *kernel);
/* The timeline may be NULL. All outlive the result. */
struct follower *follower_new(const struct following *options, struct kernel *kernel,
			      struct sample_store *store, struct raw_timeline *timeline,
			      GError **error);
void follower_free(struct follower *self);

void follower_take_record(struct follower *self, const struct raw_request *news);
/* A few times a second: gives the store's counts their requests, where those have ended. */
void follower_poll(struct follower *self);
/* No more is read or answered. */
void follower_stop(struct follower *self, gint64 now);

/* A profile is made in three steps. This one gives every count and slice a context. */
void follower_settle(struct follower *self);
/* Then the symbolizer asks what each stands for. */
label_context_function follower_label;
/* Then the requests themselves are added. It takes the profile, and gives it or another. */
struct profile *follower_complete(struct follower *self, struct profile *profile);
/* The follower may be NULL. */
struct request_tally follower_tally(const struct follower *self);
