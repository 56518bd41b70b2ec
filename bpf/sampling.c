/* The trigger for perf events: a clock on each CPU. */
#include "sample.h"

SEC("perf_event")
int on_tick(void *context)
{
	take_sample(context, true, 1);
	return 0;
}
