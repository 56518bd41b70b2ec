/* The trigger for perf events: a timer on each CPU. */
#include "sample/sample.h"

/* The one that was asked for: the kernel may lengthen the timer's own. */
static const volatile u64 tick_period_ns = 0;

struct tick {
	u64 start_ns;
	/* How long its walk took, or 0; and the last walk before it. */
	u64 walk_ns, earlier_walk_ns;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct tick);
} last_tick SEC(".maps");

/*
 * The kernel skips the ticks that fall due during a walk, and after several such walks it holds the
 * timer back for a while. A single slow walk is more likely the work of a hypervisor.
 */
static __always_inline void count_missed_ticks(const struct tick *last, u64 now, u64 period)
{
	u64 gap = now - last->start_ns;

	if (period && last->walk_ns > period / 2 && last->earlier_walk_ns > period / 2 &&
	    gap > period + period / 2)
		__sync_fetch_and_add(&control.lost[LOST_TICK], (gap - period / 2) / period);
}

SEC("perf_event")
int on_tick(void *context)
{
	struct tick *last = bpf_map_lookup_elem(&last_tick, &(u32){ 0 });
	u64 start = bpf_ktime_get_ns();

	if (!last)
		return 0;
	count_missed_ticks(last, start, tick_period_ns);
	last->start_ns = start;
	last->earlier_walk_ns = last->walk_ns ?: last->earlier_walk_ns;
	last->walk_ns = take_sample(context, true, 1) ? bpf_ktime_get_ns() - start : 0;
	return 0;
}
