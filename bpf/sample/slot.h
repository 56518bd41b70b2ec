/* Claiming the scratch space for one walk. */
#pragma once

#include "sample/maps.h"

/* A free slot's number, or -1 after counting the loss. */
int slot_claim(void);

/* NULL if all are in use. */
static __always_inline struct walk *walk_claim(void)
{
	u32 slot = slot_claim();
	struct walk *w = bpf_map_lookup_elem(&slots, &slot);

	if (w) {
		w->slot = slot;
		w->generation = control.generation;
	}
	return w;
}

static inline void walk_release(const struct walk *w)
{
	struct slot_turn *shared = bpf_map_lookup_elem(&slot_turns, &(u32){ w->slot });

	if (shared)
		__sync_fetch_and_add(&shared->turn, 1);
}
