/* Pointers to objects. */
#include "walk/hotspot/hotspot.h"

enum {
	/* Generational ZGC shifts a pointer past the one of these four bits that it has set. */
	FIRST_REMAP_BIT = 12,
	REMAP_BITS = 4,
	ADDRESS_BITS = 48,
};

WALKER u64 hotspot_uncolour(u64 pointer)
{
	/* No heap is so low: this is null, with colours. */
	if (!(pointer >> (FIRST_REMAP_BIT + REMAP_BITS)))
		return 0;
	for (u32 bit = FIRST_REMAP_BIT; bit < FIRST_REMAP_BIT + REMAP_BITS; bit++)
		if (pointer >> ADDRESS_BITS && pointer >> bit & 1)
			return pointer >> (bit + 1);
	return pointer;
}
