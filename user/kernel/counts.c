#include "kernel/counts.h"

#include "kernel/object.h"

enum {
	PAUSE_US = 50,
	/* A probe's walk can be preempted. If it comes back later still, the next turn gets it. */
	MAX_PAUSES = 2000,
};

bool kernel_counts_are_crowded(const struct kernel *kernel)
{
	const volatile struct control *control = kernel_control(kernel);

	return control->counts_used[control->active_counts] >= MAX_COUNTS / 2;
}

static void wait_for_walks(const struct kernel *kernel)
{
	for (u32 i = 0; i < bpf_map__max_entries(kernel->bpf->maps.slot_turns); i++) {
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

	wait_for_walks(kernel);
	if (__atomic_exchange_n(&control->counts_used[filled], 0, __ATOMIC_SEQ_CST))
		map_read(filled ? kernel->bpf->maps.counts_1 : kernel->bpf->maps.counts_0, true,
			 append_counts, counts);
	return counts;
}
