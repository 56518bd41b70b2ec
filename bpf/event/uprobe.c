/* -e uprobe: counts the calls of a native function. */
#include "probe/hit.h"

SEC("uprobe")
int on_uprobe(void *context)
{
	return count_probe_hit(context);
}
