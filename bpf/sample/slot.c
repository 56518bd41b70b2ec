#include "sample/slot.h"

WALKER int slot_try(u32 slot)
{
	volatile u64 *turn = &control.slot_turns[bounded(slot % settings.slot_count, MAX_SLOTS)];
	u64 seen = *turn;

	return seen % 2 == 0 && __sync_val_compare_and_swap(turn, seen, seen + 1) == seen;
}

WALKER int slot_claim(void)
{
	/* Each CPU starts at its own slot, whose memory it probably has in its cache. */
	u32 first = bpf_get_smp_processor_id();

	for (u32 i = 0; i < MAX_SLOTS; i++)
		if (slot_try(first + i))
			return (int)((first + i) % settings.slot_count);
	count_loss(LOST_NO_SLOT);
	return -1;
}
