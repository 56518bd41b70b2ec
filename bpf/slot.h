/* Claiming the scratch space for one walk. */
#pragma once

#include "walk/walk.h"

/* A free slot's number, or -1 after counting the loss. */
int slot_claim(void);

static inline struct walk *slot_walk(u32 slot)
{
	return bpf_map_lookup_elem(&slots, &slot);
}

static inline void slot_release(u32 slot)
{
	__sync_fetch_and_add(&control.slot_turns[bounded(slot, MAX_SLOTS)], 1);
}
