/* The trigger for perf events: a timer on each CPU. */
#include "sample/sample.h"

/* The one that was asked for: the kernel may lengthen the timer's own. */
static const volatile u64 tick_period_ns = 0;

enum {
	/* Fewer slow walks in a row are more likely the work of a hypervisor, or of a new file. */
	LEAST_SLOW_WALKS = 8
};

struct tick {
	u64 start_ns;
	u32 was_walked;
	/* How many of the latest walks took more than half a period. */
	u32 slow_walks;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct tick);
} last_tick SEC(".maps");

/* The kernel skips the ticks that fall due during a walk, and may then hold the timer back. */
static __always_inline void count_missed_ticks(const struct tick *last, u64 now, u64 period)
{
	u64 gap = now - last->start_ns;

	if (period && last->was_walked && last->slow_walks >= LEAST_SLOW_WALKS &&
	    gap > period + period / 2)
		__sync_fetch_and_add(&control.lost[LOST_TICK], (gap - period / 2) / period);
}

SEC("perf_event")
int on_tick(struct perf_sample *context)
{
	struct tick *last = bpf_map_lookup_elem(&last_tick, &(u32){ 0 });
	u64 start = bpf_ktime_get_ns();

	if (!last)
		return 0;
	count_missed_ticks(last, start, tick_period_ns);
	last->start_ns = start;
	last->was_walked = take_sample(context, interrupted_kernel(context), 1);
	if (last->was_walked)
		last->slow_walks =
			bpf_ktime_get_ns() - start > tick_period_ns / 2 ? last->slow_walks + 1 : 0;
	return 0;
}
