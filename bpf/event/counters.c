/* -e page-faults, cycles and the other events that perf counts. */
#include "probe/hit.h"

SEC("perf_event")
int on_counter(struct perf_sample *context)
{
	struct probe_thread *t = probe_current();

	if (t && one_in(settings.interval))
		count_hit(probe_walk(context, t, true), t, settings.interval, context->period);
	return 0;
}
