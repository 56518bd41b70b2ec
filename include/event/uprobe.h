/* What the two halves of -e uprobe: share. */
#pragma once

#include "types.h"

/* The outermost calls that ..return has taken, and how they ended. */
struct call_totals {
	u64 begun;
	u64 returned;
	u64 jumped_away;
};
