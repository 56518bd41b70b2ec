/* Where a thread keeps the values of pthread keys, from its pthread_t. */
#pragma once

/* glibc's struct pthread: specific_1stblock, and specific, whose first pointer leads to that. */
enum {
	FIRST_KEY_BLOCK = 0x310,
	KEY_BLOCKS = 0x510,
	KEYS_PER_BLOCK = 32,
	KEY_SLOT_BYTES = 16,
	KEY_SLOT_VALUE = 8,
	MAX_KEYS = 1024,
};
