/* What Ruby knows at its probes. The walk is bound to it. */
#pragma once

#include "walk/events.h"
#include "walk/ruby/layout.h"

enum {
	/* In the flags of an allocation's leaf: it has no class that Ruby code can see. */
	RUBY_INTERNAL_OBJECT = 1 << 16,
	/* heap_page.slot_size. A page's body begins with a pointer to that record. */
	PAGE_SLOT_SIZE = 0,
};
