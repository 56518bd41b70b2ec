/* What Ruby knows at its probes. The walk is bound to it. */
#pragma once

#include "walk/events.h"
#include "walk/ruby/layout.h"

enum {
	/* In the flags of an allocation's leaf: it has no class that Ruby code can see. */
	RUBY_INTERNAL_OBJECT = 1 << 16,
};
