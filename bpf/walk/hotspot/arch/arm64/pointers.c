/* Pointers to objects. */
#include "walk/hotspot/hotspot.h"

enum {
	/* Generational ZGC has a pointer's colours in this many bits, and its address above them.
	 */
	COLOUR_BITS = 16,
};

WALKER u64 hotspot_uncolour(u64 pointer)
{
	/* No heap is so low: this is null, with colours. */
	if (!(pointer >> COLOUR_BITS))
		return 0;
	return pointer >> USER_ADDRESS_BITS ? pointer >> COLOUR_BITS : pointer;
}
