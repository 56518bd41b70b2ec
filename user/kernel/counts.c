#include "kernel/counts.h"

#include "kernel/object.h"

enum {
	PAUSE_US = 50,
	/* A probe's walk can be preempted. If it comes back later still, the next turn gets it. */
	MAX_PAUSES = 2000,
};

static u32 count_slots(const struct kernel *kernel)
{
	return bpf_map__max_entries(kernel->bpf->maps.slot_turns);
}

bool kernel_counts_are_crowded(const struct kernel *kernel)
{
	u32 active = kernel_control(kernel)->active_counts, keys = 0;

	for (u32 i = 0; i < count_slots(kernel); i++)
		keys += kernel->slot_turns[i].new_keys[active];
	return keys >= kernel->crowded_keys;
}

static void wait_for_walks(const struct kernel *kernel)
{
	for (u32 i = 0; i < count_slots(kernel); i++) {
		const volatile struct slot_turn *slot = &kernel->slot_turns[i];
		u64 turn = slot->turn;

		for (u32 pauses = 0; turn % 2 && slot->turn == turn && pauses < MAX_PAUSES;
		     pauses++)
			g_usleep(PAUSE_US);
	}
}

static void append_counts(void *counts, const void *keys, const void *amounts, u32 count)
{
	for (u32 i = 0; i < count; i++)
		g_array_append_vals(counts,
				    &(struct kernel_count){ ((const struct count_key *)keys)[i],
							    ((const struct amount *)amounts)[i] },
				    1);
}

GArray *kernel_take_counts(struct kernel *kernel)
{
	volatile struct control *control = kernel_control(kernel);
	u32 filled = __atomic_fetch_xor(&control->active_counts, 1, __ATOMIC_SEQ_CST);
	GArray *counts = g_array_new(FALSE, FALSE, sizeof(struct kernel_count));
	u32 keys = 0;

	wait_for_walks(kernel);
	for (u32 i = 0; i < count_slots(kernel); i++)
		keys += __atomic_exchange_n(&kernel->slot_turns[i].new_keys[filled], 0,
					    __ATOMIC_SEQ_CST);
	if (keys)
		map_read(filled ? kernel->bpf->maps.counts_1 : kernel->bpf->maps.counts_0, true,
			 append_counts, counts);
	return counts;
}
