/* The maps whose sizes follow the CPUs and the rate. */
#include <unistd.h>

#include "kernel/object.h"

enum {
	/* For an event that has no rate of its own. */
	USUAL_RATE = 99,
	/* A counts map has room for this long a time's samples, though none shares a key. */
	COUNTED_SECONDS = 2,
	MOST_COUNTS = 1 << 17,
	/* A ring holds a second's samples, if each has a new stack of about 110 frames. */
	STACK_BYTES = 2048,
	LEAST_RING_BYTES = 1 << 20,
};

static u32 count_cpus(void)
{
	return sysconf(_SC_NPROCESSORS_ONLN);
}

/* On each CPU a timer may interrupt a probe's walk. One more is for user space's questions. */
void size_slots(struct wholestack_bpf *bpf)
{
	u32 count = MAX(2 * count_cpus() + 1, 4);

	bpf->rodata->settings.slot_count = count;
	bpf_map__set_max_entries(bpf->maps.slots, count);
	bpf_map__set_max_entries(bpf->maps.slot_turns, count);
}

void kernel_size_for_rate(struct kernel *kernel, u32 rate)
{
	struct wholestack_bpf *bpf = kernel->bpf;
	u64 cpus = count_cpus(), each = rate ?: USUAL_RATE;
	u32 counts = CLAMP(cpus * each * COUNTED_SECONDS, LEAST_COUNTS, MOST_COUNTS);
	u32 rings = (cpus + CPUS_PER_RING - 1) / CPUS_PER_RING;
	u64 ring_bytes = 1ULL << g_bit_storage(CPUS_PER_RING * each * STACK_BYTES - 1);

	bpf_map__set_max_entries(bpf->maps.counts_0, counts);
	bpf_map__set_max_entries(bpf->maps.counts_1, counts);
	/* So a map is less than half full when it is found crowded. */
	kernel->crowded_keys = counts / 4;
	bpf->rodata->settings.keys_per_wake_up = MAX(kernel->crowded_keys / cpus, 1);
	bpf->rodata->settings.cpu_ring_count = rings > 1 ? rings : 0;
	bpf_map__set_max_entries(bpf->maps.cpu_rings, rings);
	kernel->cpu_ring_bytes =
		rate ? CLAMP(ring_bytes, LEAST_RING_BYTES, RING_BYTES) : RING_BYTES;
}

void kernel_widen_counts(struct kernel *kernel, u32 times)
{
	u32 counts = times * bpf_map__max_entries(kernel->bpf->maps.counts_0);

	bpf_map__set_max_entries(kernel->bpf->maps.counts_0, counts);
	bpf_map__set_max_entries(kernel->bpf->maps.counts_1, counts);
}

bool make_cpu_rings(struct kernel *kernel)
{
	u32 count = kernel->bpf->rodata->settings.cpu_ring_count;
	g_autofree u32 *keys = g_new(u32, count);

	for (u32 i = 0; i < count; i++) {
		int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "cpu_ring", 0, 0,
					kernel->cpu_ring_bytes, NULL);

		if (fd < 0)
			return false;
		g_array_append_val(kernel->cpu_rings, fd);
		keys[i] = i;
	}
	/* The kernel waits for all CPUs after each call. */
	return !count || !bpf_map_update_batch(bpf_map__fd(kernel->bpf->maps.cpu_rings), keys,
					       kernel->cpu_rings->data, &count, NULL);
}
