/* -e cpu */
#include "kernel/cpu_events.h"
#include "wholestack.skel.h"

extern const struct event_type cpu_timeline_event;

static void configure(G_GNUC_UNUSED const struct event *event, struct wholestack_bpf *bpf)
{
	bpf_program__set_autoload(bpf->progs.on_tick, true);
}

static bool attach(struct capture *capture, GError **error)
{
	return attach_timers(capture, capture->bpf->progs.on_tick, error);
}

const struct event_type cpu_event = {
	.name = "cpu",
	.values = { { "samples", "count" } },
	.has_frequency = true,
	.forgets = FORGETS_STACKS_AND_FILES,
	.when_empty = "the target used too little CPU; record for longer, or raise -F",
	.with_timeline = &cpu_timeline_event,
	.configure = configure,
	.attach = attach,
};
