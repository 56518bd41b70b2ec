#include "trigger/hits.h"

enum {
	/* Below this the CPU times, which advance by ticks, say too little. */
	LEAST_COST_NS = 50 * 1000 * 1000,
	TOLERATED_PERCENT = 10,
	BURST_ROOM = 4,
};

void hits_configure(G_GNUC_UNUSED const struct event *event, struct kernel *kernel)
{
	kernel_use_program(kernel, "on_probed_thread_free");
	kernel_size_map(kernel, "probe_threads", MAX_PROBED_THREADS);
	kernel_widen_counts(kernel, BURST_ROOM);
}

bool hits_attach(struct hit_meter *meter, const struct trigger_options *options, u64 hit_ns,
		 GError **error)
{
	*meter = (struct hit_meter){
		options->event, options->feedback,
		kernel_variable(options->kernel, struct probe_meter, "probe_meter"), hit_ns
	};
	return kernel_attach(options->kernel, "on_probed_thread_free", error);
}

void hits_poll(struct hit_meter *meter)
{
	struct probe_meter counts = *meter->counts;

	/* Provisional probes keep to a budget, so only what comes after them is judged. */
	if (counts.spent_until_ns && !meter->at_retirement.has_retired)
		meter->at_retirement = counts;
	counts.hits -= meter->at_retirement.hits;
	counts.walk_ns -= meter->at_retirement.walk_ns;
	counts.cpu_ns -= meter->at_retirement.cpu_ns;

	u64 cost = counts.hits * meter->hit_ns + counts.walk_ns;
	u64 percent = 100 * cost / MAX(counts.cpu_ns, MAX(cost, 1));

	if (meter->has_warned || cost < LEAST_COST_NS || percent < TOLERATED_PERCENT)
		return;
	meter->has_warned = true;
	feedback_note(
		meter->feedback,
		"warning: %s is slowing the target: its hits take about %llu%% of the CPU time "
		"of the threads that make them: %s",
		meter->event->type->interval ? meter->event->name : "--request-function", percent,
		meter->event->type->interval && !counts.has_retired && counts.walk_ns > cost / 2
			? "raise -i, or record for a shorter time"
			: "record for a short time, or choose a rarer event");
}

void hits_stop(struct hit_meter *meter)
{
	hits_poll(meter);
	if (meter->counts->lost_threads)
		feedback_note(meter->feedback,
			      "warning: %llu hits were left out, in threads beyond the first %d: "
			      "choose a smaller target",
			      meter->counts->lost_threads, MAX_PROBED_THREADS);
	if (meter->counts->lost_notices)
		feedback_note(meter->feedback,
			      "warning: %llu times, processes started faster than they could be "
			      "searched for probes: choose a smaller target",
			      meter->counts->lost_notices);
}

void name_argument(G_GNUC_UNUSED u64 leaf, const struct raw_symbol *symbol, struct profile *profile,
		   GArray *ids)
{
	u32 style = symbol ? symbol->flags : SHOW_UNREADABLE;
	g_autofree char *text =
		style == SHOW_UNREADABLE ? g_strdup("unreadable") : symbol_part(symbol, 0);
	u64 number;

	if (style >= SHOW_TEXT) {
		append_mark(profile, ids, "[%s]", text);
		return;
	}
	memcpy(&number, symbol->text, sizeof(number));
	append_mark(profile, ids, style == SHOW_HEX ? "[0x%llx]" : "[%lld]", number);
}
