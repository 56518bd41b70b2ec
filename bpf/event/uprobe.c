/* The triggers that count hits: probes in the target, tracepoints and perf events. */
#include "probe/hit.h"

/* The start of struct bpf_perf_event_data. */
struct perf_sample {
	u64 registers[21];
	u64 period;
};

WALKER int count_hit(struct walk *w, struct probe_thread *t, u64 weight, u64 second)
{
	if (!w || !t)
		return 0;
	count_walk(w, argument_leaf(w, t->arguments[0]), (s64)weight, (s64)second);
	probe_release(w, t);
	return 0;
}

SEC("uprobe")
int on_probe(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (t && one_in(settings.interval))
		count_hit(probe_walk(context, t, false), t, settings.interval, 0);
	return 0;
}

/* The field's value, or the address of its text. */
static __always_inline u64 read_field(const char *record)
{
	const volatile struct probe_argument *field = &probe_settings.field;
	u64 word = 0;

	if (probe_settings.style == SHOW_NOTHING)
		return 0;
	if (probe_settings.style == SHOW_FIELD_TEXT)
		return (u64)record + field->value;
	bpf_probe_read_kernel(&word, sizeof(word), record + field->value);
	if (probe_settings.style == SHOW_LOCATED_TEXT)
		return (u64)record + (u16)word;
	return extend_argument(field, word);
}

/* The kernel goes on to its other users of the tracepoint only if every program gives 1. */
SEC("tracepoint")
int on_tracepoint(void *context)
{
	struct probe_thread *t = probe_current();

	if (t && one_in(settings.interval)) {
		t->arguments[0] = read_field((const char *)untracked(context));
		count_hit(probe_walk(context, t, true), t, settings.interval, 0);
	}
	return 1;
}

SEC("perf_event")
int on_counter(struct perf_sample *context)
{
	struct probe_thread *t = probe_current();

	if (t && one_in(settings.interval))
		count_hit(probe_walk(context, t, true), t, settings.interval, context->period);
	return 0;
}
