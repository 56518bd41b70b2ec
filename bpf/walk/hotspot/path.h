/* What each processor's instructions do to the path that is followed, and to the stack on it. */
#pragma once

#include "walk/hotspot/hotspot.h"

enum {
	STORED_WORDS = 64,
};

_Static_assert(sizeof(((struct walk *)0)->scratch) >= 2 * sizeof(u64) * STORED_WORDS,
	       "an address and a value for each");

static ALWAYS_INLINE bool is_in_blob(struct walk *w, u64 address)
{
	return address - hotspot_state(w)->blob < hotspot_state(w)->path.blob_bytes;
}

/* A branch is passed and taken by turns, which leads out of every loop that has a way out. */
static ALWAYS_INLINE int branch_ahead(struct walk *w, u64 target)
{
	struct path_ahead *path = &hotspot_state(w)->path;
	u64 *word = &path->branches[bounded(path->pc / BRANCH_BYTES / 64, BRANCH_WORDS)];
	u64 bit = 1ULL << path->pc / BRANCH_BYTES % 64;

	if (*word & bit && is_in_blob(w, target))
		path->pc = target;
	*word ^= bit;
	path->has_branched = true;
	return AHEAD_GOES_ON;
}

static ALWAYS_INLINE int jump_ahead(struct walk *w, u64 target)
{
	struct path_ahead *path = &hotspot_state(w)->path;

	if (!is_in_blob(w, target))
		return AHEAD_LEAVES;
	if (target < path->pc && !path->has_branched && !path->rejoins)
		path->rejoins = target;
	path->pc = target;
	return AHEAD_GOES_ON;
}

static ALWAYS_INLINE u64 stored_index(u64 address)
{
	return bounded(address / 8, STORED_WORDS);
}

/* Of two words that want one place, the outer is kept: the caller's registers are saved first. */
static ALWAYS_INLINE void store_ahead(struct walk *w, u64 address, u64 value)
{
	struct path_ahead *path = &hotspot_state(w)->path;
	u64 index = stored_index(address);

	if (path->stored >> index & 1 && w->scratch[2 * index] > address)
		return;
	path->stored |= 1ULL << index;
	w->scratch[2 * index] = address;
	w->scratch[2 * index + 1] = value;
}

static ALWAYS_INLINE bool is_stored_ahead(struct walk *w, u64 address)
{
	u64 index = stored_index(address);

	return hotspot_state(w)->path.stored >> index & 1 && w->scratch[2 * index] == address;
}

static ALWAYS_INLINE u64 word_stored_ahead(struct walk *w, u64 address)
{
	return w->scratch[2 * stored_index(address) + 1];
}

/* A word of the stack as it is, or 0. It does not set fault. */
static ALWAYS_INLINE u64 word_at_start(struct walk *w, u64 address)
{
	if (window_holds(&w->windows[0], address))
		return window_word(&w->windows[0], address);

	u64 word = 0;

	/* No call is left for moving the window. */
	return env_read(w, &word, sizeof(word), address) ? word : 0;
}
