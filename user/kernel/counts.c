#include "kernel/counts.h"

#include <bpf/bpf.h>

#include "wholestack.skel.h"

enum {
	BATCH = 512,
	PAUSE_US = 50,
	/* A probe's walk can be preempted. If it comes back later still, the next turn gets it. */
	MAX_PAUSES = 2000,
};

static void wait_for_walks(volatile struct control *control)
{
	for (u32 slot = 0; slot < MAX_SLOTS; slot++) {
		u64 turn = control->slot_turns[slot];

		for (u32 pauses = 0;
		     turn % 2 && control->slot_turns[slot] == turn && pauses < MAX_PAUSES; pauses++)
			g_usleep(PAUSE_US);
	}
}

void drain_counts(struct wholestack_bpf *bpf, struct sample_store *store)
{
	volatile struct control *control = kernel_control(bpf);
	u32 filled = __atomic_fetch_xor(&control->active_counts, 1, __ATOMIC_SEQ_CST);
	int fd = bpf_map__fd(filled ? bpf->maps.counts_1 : bpf->maps.counts_0);
	struct count_key keys[BATCH];
	struct amount values[BATCH];
	u64 position;
	int end = 0;

	wait_for_walks(control);
	if (!__atomic_exchange_n(&control->counts_used[filled], 0, __ATOMIC_SEQ_CST))
		return;
	for (u64 *from = NULL; !end; from = &position) {
		u32 count = BATCH;

		end = bpf_map_lookup_and_delete_batch(fd, from, &position, keys, values, &count,
						      NULL);
		for (u32 i = 0; (!end || end == -ENOENT) && i < count; i++)
			store_add_count(store, &keys[i], &values[i]);
	}
}
