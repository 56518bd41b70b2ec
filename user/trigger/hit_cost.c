#include "trigger/hit_cost.h"

#include "wholestack.skel.h"

enum {
	/* The way into the kernel and back, which no program can time. tests/bench measures it. */
	BREAKPOINT_NS = 1200,
	KERNEL_HIT_NS = 200,
	/* Below this the CPU times, which advance by ticks, say too little. */
	LEAST_COST_NS = 50 * 1000 * 1000,
	TOLERATED_PERCENT = 10,
};

void capture_note(struct capture *capture, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	g_async_queue_push(capture->notes, g_strdup_vprintf(format, list));
	va_end(list);
}

void hit_cost_configure(const struct event *event, struct wholestack_bpf *bpf,
			struct bpf_program *program)
{
	bpf->rodata->probe_settings =
		(struct probe_settings){ event->argument_style, event->has_interval,
					 event->keeps_live, event->field };
	bpf_program__set_autoload(program, true);
	bpf_program__set_autoattach(program, false);
	bpf_program__set_autoload(bpf->progs.on_probed_thread_free, true);
	bpf_map__set_max_entries(bpf->maps.probe_threads, MAX_PROBED_THREADS);
	bpf_map__set_max_entries(bpf->maps.counts_0, MAX_PROBE_COUNTS);
	bpf_map__set_max_entries(bpf->maps.counts_1, MAX_PROBE_COUNTS);
}

void hit_cost_poll(struct capture *capture)
{
	struct probe_meter meter = capture->bpf->bss->probe_meter;
	bool has_breakpoints = bpf_map__max_entries(capture->bpf->maps.probe_sites);
	u64 cost = meter.hits * (has_breakpoints ? BREAKPOINT_NS : KERNEL_HIT_NS) + meter.walk_ns;
	u64 percent = 100 * cost / MAX(meter.cpu_ns, MAX(cost, 1));

	if (capture->warned_of_cost || cost < LEAST_COST_NS || percent < TOLERATED_PERCENT)
		return;
	capture->warned_of_cost = true;
	capture_note(
		capture,
		"warning: %s is slowing the target: its hits take about %llu%% of the CPU time "
		"of the threads that make them: %s",
		capture->event->name, percent,
		capture->event->type->interval && meter.walk_ns > cost / 2
			? "raise -i, or record for a shorter time"
			: "record for a short time, or choose a rarer event");
}

void hit_cost_stop(struct capture *capture)
{
	const struct probe_meter *meter = &capture->bpf->bss->probe_meter;

	hit_cost_poll(capture);
	if (meter->lost_threads)
		capture_note(capture,
			     "warning: %llu hits were left out, in threads beyond the first %d: "
			     "choose a smaller target",
			     meter->lost_threads, MAX_PROBED_THREADS);
	if (meter->lost_blocks)
		capture_note(capture,
			     "warning: %llu blocks were not followed, as %d were held already: "
			     "raise -i",
			     meter->lost_blocks, MAX_LIVE_BLOCKS);
	if (meter->lost_notices)
		capture_note(capture,
			     "warning: %llu times, processes started faster than they could be "
			     "searched for probes: choose a smaller target",
			     meter->lost_notices);
}

void name_argument(struct sample_store *store, u64 leaf, GPtrArray *marks)
{
	const struct raw_symbol *symbol = store_find_symbol(store, leaf);
	u32 style = symbol ? symbol->flags : SHOW_UNREADABLE;
	g_autofree char *text = symbol ? symbol_part(symbol, 0) : NULL;
	u64 number = 0;

	if (style < SHOW_TEXT)
		memcpy(&number, symbol->text, sizeof(number));
	g_ptr_array_add(marks, style == SHOW_UNREADABLE ? g_strdup("[unreadable]")
			       : style == SHOW_NUMBER   ? g_strdup_printf("[%lld]", (s64)number)
			       : style == SHOW_HEX      ? g_strdup_printf("[0x%llx]", number)
							: g_strdup_printf("[%s]", text));
}
