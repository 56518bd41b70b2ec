/* A place where the agent's profiles go. Each kind is one file in this folder. */
#pragma once

#include "base/failure.h"
#include "profile/profile.h"

/* What is delivered in one go: a file, or the body of a request. */
struct parcel {
	GBytes *bytes;
	/* The period that it is of, as in a profile. */
	int64_t start_ns, duration_ns;
	/* The spool's own. */
	unsigned failures;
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
	/* Appends parcels made by parcel_new. */
	void (*pack)(const struct profile *profile, GPtrArray *parcels);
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
