/* Sorted arrays of address ranges. Their elements may be any structure that begins with one. */
#pragma once

#include <glib.h>

#include "types.h"

struct address_range {
	u64 start;
	u64 end;
};

static inline bool range_contains(const struct address_range *range, u64 address)
{
	return address >= range->start && address < range->end;
}

/* Stable, by start. */
void ranges_sort(GArray *ranges);
/* The last element that starts at or before the address, if it holds the address; else NULL. */
const void *ranges_find(const GArray *ranges, u64 address);
