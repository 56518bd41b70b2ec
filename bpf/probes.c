/* The trigger for USDT probes. */
#include "sample.h"

/* Defines the maps that libbpf fills when it attaches. */
#include <bpf/usdt.bpf.h>

SEC("usdt")
int on_usdt(void *context)
{
	/* At random, so that no rhythm of the target can fall in step with it. */
	if (settings.interval == 1 || bpf_get_prandom_u32() % settings.interval == 0)
		take_sample(context, false, settings.interval);
	return 0;
}
