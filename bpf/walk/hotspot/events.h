/* What HotSpot knows at its probes. The walk is bound to it. */
#pragma once

#include "walk/events.h"
#include "walk/hotspot/layout.h"

/* The parts of a pause's leaf. */
enum {
	HOTSPOT_MANAGER,
	HOTSPOT_CAUSE,
};
