/* The trigger for perf events: a timer on each CPU. */
#include "sample/sample.h"

SEC("perf_event")
int on_tick(void *context)
{
	take_sample(context, true, 1);
	return 0;
}
