/* What the two halves of -e alloc share, with the runtimes. */
#pragma once

#include "probe.h"

/* The site's arguments are on the right. */
enum {
	PROBE_NEW_OBJECT = FIRST_EVENT_ROLE, /* class, the runtime's flags */
	PROBE_NEW_BYTES, /* class, the bytes that it stands for, its own bytes */
	/* Before a refill: the object to come, the free slots (0 if no page is ready), their size.
	 */
	PROBE_REFILL,
	/* The collector is entered. */
	PROBE_COLLECTING,
	/* The rest are for --live. An allocator returns the object that it has just made. */
	PROBE_OBJECT_MADE,  /* the object */
	PROBE_OBJECT_MOVED, /* from, to */
	PROBE_COLLECTED,    /* whether moves are probed */
};

enum {
	MAX_SLOT_SIZES = 8,
	SEEN_SAMPLE_BITS = 1 << 13,
};

/* The free slots of one page, which are handed out together. */
struct batch {
	/* The first of them; 0 once the collector has taken the rest back. */
	u64 object;
	u32 slot_bytes;
	u32 slots;
	/* As the collector was last entered. */
	u32 unused;
	/* Objects of earlier batches that no sample stands for yet. */
	u32 owed;
};

/* What is known of one process's refills. */
struct refills {
	/* The latest sample, until its object has a class and it is counted. */
	struct count_key key;
	u64 object;
	u64 weight;

	/* Of the samples that were counted. The squares are of their weights. */
	u64 samples, weights, squares;
	/*
	 * A strict loop can fall in step with the pages, and then gives the same stacks at the same
	 * slots after each collection. Such samples say nothing new. A bit marks each pair.
	 */
	u64 new_samples;
	u8 seen_samples[SEEN_SAMPLE_BITS / 8];

	/* Of the refills that could have been samples. */
	u64 last_offer_ns, mean_gap_ns;
	/* The batches were measured at the last hit, when that many markings had ended. */
	u64 has_unused, markings;
	struct batch batches[MAX_SLOT_SIZES];
};

enum collector_state {
	COLLECTOR_IDLE,
	COLLECTOR_MARKING,
	COLLECTOR_SWEEPING,
};

/* How far a runtime's collector has come. */
struct collections {
	u64 begun;
	u64 compactions;
};

/* A sampled object that is not known to be dead. */
struct live_object {
	struct count_key key;
	struct address_key place;
	/* When it was made, or last found in its place. */
	struct collections seen;
	u32 bytes;
	/* What object_type gave. */
	u16 type;
	u16 has_survived;
};

/* What the objects of one class from one stack are known by. */
static inline u64 site_of(const struct count_key *key)
{
	return hash_mix(key->stack, key->leaf);
}

/* Counts of sampled objects. */
struct live_gaps {
	/* The table had no room. */
	u64 lost;
	/* The allocator did not return them. */
	u64 unseen;
	/* They were gone after a compaction whose moves were not probed. */
	u64 displaced;
};
