/* What glibc and musl keep for each thread, as far as that is the same on every processor. */
#pragma once

#include "walk/walk.h"

/* glibc's struct pthread has specific_1stblock, then specific, whose first pointer leads to that.
 */
enum {
	KEYS_PER_BLOCK = 32,
	KEY_SLOT_BYTES = 16,
	KEY_SLOT_VALUE = 8,
	KEY_BLOCK_BYTES = KEYS_PER_BLOCK * KEY_SLOT_BYTES,
	MAX_KEYS = 1024,
};

struct libc_thread {
	/* Its pthread_t. */
	u64 self;
	u64 modules; /* dtv */
	bool is_glibc;
};
