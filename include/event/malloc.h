/* What the two halves of -e malloc share. */
#pragma once

#include "probe.h"

/* The site's arguments are on the right. */
enum {
	PROBE_MALLOC = FIRST_EVENT_ROLE, /* size, number of elements */
	PROBE_REALLOC,                   /* size, 1, old block */
	PROBE_MALLOC_INDIRECT,           /* size, 1, where the block's address will be stored */
	PROBE_MALLOC_RETURN,             /* the result */
	PROBE_FREE,                      /* the block */
	PROBE_EXITING,
};

/* A sampled block that is not yet freed. Both numbers are scaled by the interval. */
struct live_block {
	struct count_key key;
	struct address_key place;
	u64 bytes;
	u64 blocks;
};

/* A process's anonymous memory, in bytes, to set beside the blocks that it was seen to keep. */
struct memory_use {
	u64 epoch;
	u64 at_start;
	/* 0 unless it has called _exit. */
	u64 at_exit;
	u64 pid;
};
