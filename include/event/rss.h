/* What the two halves of -e rss share. */
#pragma once

#include "probe.h"

enum rss_change_kind {
	/* The range has that many more bytes in memory, which are charged to the key. */
	RSS_GROWN,
	RSS_RELEASED,
	/* What was in the range is now at the destination. */
	RSS_MOVED,
};

/* A record of the ring. */
struct rss_change {
	u32 type; /* RECORD_EVENT */
	u32 kind;
	struct address_key start;
	/* 0 for growth that is at no one place. */
	u64 length;
	u64 destination;
	u64 bytes;
	struct count_key key;
};
