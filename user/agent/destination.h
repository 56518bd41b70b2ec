/* A place where the agent's profiles go. Each kind is one file in this folder. */
#pragma once

#include "base/failure.h"
#include "profile/profile.h"

enum {
	NS_IN_MS = 1000000
};

/* What is delivered in one go: a file, or the body of a request. */
struct parcel {
	GBytes *bytes;
	/* The period that it is of, as in a profile. */
	int64_t start_ns, duration_ns;
	/* How many profiles it counts as. */
	unsigned profiles;
	/* The microseconds that a server's rate limit needs to make up for it. */
	unsigned rest;
	/* The spool's own. */
	unsigned failures;
	bool is_saved;
};

enum outcome {
	DELIVERED,
	/* The destination is away or busy, and any other parcel would fare the same. */
	UNAVAILABLE,
	/* The destination failed, which may be down to this parcel. */
	FAULTY,
	/* Another try would end the same way. */
	REFUSED,
};

struct delivery {
	enum outcome outcome;
	/* Why it failed. The receiver frees it. It holds no secret. */
	char *problem;
	/* The microseconds that the destination asked to be left alone, or 0. */
	gint64 retry_after;
	/* NULL, or what it cost to succeed. The receiver frees it. */
	char *warning;
};

struct destination {
	/* For messages. It holds no secret. */
	char *name;
	/* As in the name of its option. */
	const char *kind;
	/* Appends parcels made by parcel_new. It may run while a parcel is being delivered. */
	void (*pack)(const struct destination *destination, const struct profile *profile,
		     GPtrArray *parcels);
	/* Runs on a thread of its own, and ends soon once *cancelled is set. */
	struct delivery (*deliver)(struct destination *destination, const struct parcel *parcel,
				   const gint *cancelled);
	void (*free)(struct destination *destination);
};

/* Takes the bytes. */
struct parcel *parcel_new(GBytes *bytes, const struct profile *profile);
void parcel_free(struct parcel *parcel);

/* The profile in the saved form. */
GBytes *pack_pprof(const struct profile *profile);

/* Gives the part's size as a share of the most that is allowed. It keeps the part if that is no
 * more than 1, or if it must. */
typedef double offer_function(const struct profile *part, bool must_keep, void *context);

/* Offers the profile, and then ever smaller parts of it, until each sample has been kept. */
void offer_in_parts(const struct profile *profile, offer_function *offer, void *context);

/* For a value that is a measure of time. */
void count_in_nanoseconds(struct profile *profile, unsigned value);
