/* What the two halves of -e alloc share, with the runtimes. */
#pragma once

#include "probe.h"

/* The site's arguments are on the right. */
enum {
	PROBE_NEW_OBJECT = FIRST_EVENT_ROLE, /* class, the runtime's flags */
	PROBE_NEW_BYTES, /* class, the bytes that it stands for, its own bytes */
	/* The rest are for --live. An allocator returns the object that it has just made. */
	PROBE_OBJECT_MADE,  /* the object, the size of the heap's pages */
	PROBE_OBJECT_MOVED, /* from, to */
	PROBE_COLLECTED,    /* whether moves are probed */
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
