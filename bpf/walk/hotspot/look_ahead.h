/*
 * HotSpot has no unwind tables, and its assembly moves SP as it likes. But the code that is still
 * to run must undo that. So the walker follows it, doing to a copy of the registers only what bears
 * on the stack, until it returns or comes to a place where the frame's size is known.
 */
#pragma once

#include "walk/walk.h"

enum {
	BRANCH_WORDS = 8,
};

/* Why looking ahead stopped. */
enum ahead {
	AHEAD_GOES_ON,
	/* At a ret. */
	AHEAD_RETURNS,
	/* At a jump out of the blob. */
	AHEAD_LEAVES,
	/* Just after a call, or at a safepoint poll. It can go on from there. */
	AHEAD_MAY_BE_DESCRIBED,
	/* At what shows that the frame pointer is the interpreter's. Only some processors tell. */
	AHEAD_IN_FRAME,
	/* At a trap, or a jump to an address that is computed. Another path may do better. */
	AHEAD_DEAD_END,
	/* At what cannot be followed, or after too many instructions. */
	AHEAD_LOST,
};

struct path_ahead {
	u64 pc;
	/* Where the PcDesc of the last instruction is, if it has one. */
	u64 described;
	u64 blob_bytes;
	u32 stop, steps_left;
	/* Where a jump back leads that the code takes whatever happens, or 0. */
	u64 rejoins;
	u64 has_branched;
	/* A bit for each pair of the walk's scratch words: an address, and what it was given. */
	u64 stored;
	/* A bit for each conditional jump, by its address: whether to take it next time. */
	u64 branches[BRANCH_WORDS];
};

/* look_ahead.c, in the state's blob */

/* Starts at the walk's registers, with a limit to the instructions on all paths together. */
int hotspot_begin_look_ahead(struct walk *w, u32 steps);
/* Gives an enum ahead. After a dead end or a jump out it starts again, and branches otherwise. */
int hotspot_look_ahead(struct walk *w);

/* effects.c, in the arch folder */

/* A word of the stack as it will be by then, or 0. It does not set fault. */
u64 hotspot_word_ahead(struct walk *w, u64 address);
/* Sets the caller for a frame that has that many words where looking ahead stopped. */
int hotspot_return_ahead(struct walk *w, u64 words);

#include "arch_look_ahead.h"
