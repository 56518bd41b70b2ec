/* -e tracepoint: counts the hits of one of the kernel's tracepoints. */
#include "probe/hit.h"

/* The field that --arg names: value is its offset. */
static const volatile struct probe_argument tracepoint_field = { 0 };

/* The field's value, or the address of its text. */
static __always_inline u64 read_field(const char *record)
{
	const volatile struct probe_argument *field = &tracepoint_field;
	u64 word = 0;

	if (settings.argument_style == SHOW_NOTHING)
		return 0;
	if (settings.argument_style == SHOW_FIELD_TEXT)
		return (u64)record + field->value;
	bpf_probe_read_kernel(&word, sizeof(word), record + field->value);
	if (settings.argument_style == SHOW_LOCATED_TEXT)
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
