/* Claiming the scratch space for one walk. */
#pragma once

#include "sample/maps.h"

/* A free slot's number, or -1 after counting the loss. */
int slot_claim(void);

/* Each CPU tries its own slot first, whose memory it probably has in its cache. */
static __always_inline u32 own_slot(void)
{
	return bpf_get_smp_processor_id() % settings.slot_count;
}

/* NULL if all are in use. */
static __always_inline struct walk *walk_claim(void)
{
	u32 slot = slot_claim();
	struct walk *w = bpf_map_lookup_elem(&slots, &slot);

	if (w) {
		w->slot = slot;
		w->reuse.reused_frames = 0;
		w->generation = control.generation;
	}
	return w;
}

static inline void walk_release(const struct walk *w)
{
	struct slot_turn *shared = bpf_map_lookup_elem(&slot_turns, &(u32){ w->slot });

	if (!shared)
		return;
	shared->reused_frames += w->reuse.reused_frames;
	__sync_fetch_and_add(&shared->turn, 1);
}
