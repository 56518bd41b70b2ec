#include "sample/slot.h"

struct search {
	u32 slot;
	u32 found;
};

static __always_inline int slot_try(u32 slot)
{
	struct slot_turn *shared = bpf_map_lookup_elem(&slot_turns, &slot);

	if (!shared)
		return false;

	u64 seen = *(volatile u64 *)&shared->turn;

	return seen % 2 == 0 && __sync_val_compare_and_swap(&shared->turn, seen, seen + 1) == seen;
}

static long try_next_slot(__attribute__((unused)) u32 turn, struct search *search)
{
	search->slot = (search->slot + 1) % settings.slot_count;
	search->found = slot_try(search->slot);
	return search->found != 0;
}

WALKER int slot_claim(void)
{
	struct search search = { own_slot() };

	if (slot_try(search.slot))
		return (int)search.slot;
	/* The next ones are other CPUs' own. */
	search.slot += settings.slot_count / 2;
	bpf_loop(settings.slot_count, try_next_slot, &search, 0);
	if (search.found)
		return (int)search.slot;
	count_loss(LOST_NO_SLOT);
	return -1;
}
