/* An unwind table's rules, and the code that each holds for. */
#pragma once

#include <elfutils/libdw.h>

#include "elf/elf_file.h"
#include "unwind.h"

/* From a row of DWARF call frame information. */
union unwind_rule unwind_rule_for(Dwarf_Frame *frame);
/* For Go's code, which keeps SP so many bytes from where it was at the function's start. */
union unwind_rule unwind_rule_for_depth(s64 bytes);

struct ruled_range {
	struct address_range range;
	union unwind_rule rule;
};

/* Joins it to the last, if that ends where it starts and has the same rule. */
static inline void ruled_ranges_append(GArray *ranges, struct ruled_range next)
{
	struct ruled_range *last =
		ranges->len ? &g_array_index(ranges, struct ruled_range, ranges->len - 1) : NULL;

	if (last && last->range.end == next.range.start && last->rule.bits == next.rule.bits)
		last->range.end = next.range.end;
	else
		g_array_append_val(ranges, next);
}
