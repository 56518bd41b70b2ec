/* What HotSpot knows at its probes. The walk is bound to it. */
#pragma once

#include "walk/events.h"
#include "walk/hotspot/layout.h"

/* The parts of a pause's leaf. */
enum {
	HOTSPOT_MANAGER,
	HOTSPOT_CAUSE,
};

/* The flags of one whose manager has no name. */
enum {
	HOTSPOT_MINOR = 1 << 0,
	HOTSPOT_MAJOR = 1 << 1,
};
