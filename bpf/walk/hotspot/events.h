/* What HotSpot knows at its probes. The walk is bound to it. */
#pragma once

#include "probe.h"
#include "walk/hotspot/layout.h"
#include "walk/walk.h"

/* The parts of a pause's leaf. */
enum {
	HOTSPOT_MANAGER,
	HOTSPOT_CAUSE,
};

/* The symbol of a Klass's name, or 0. */
u64 hotspot_allocation_leaf(struct walk *w, u64 klass);
/* Fills in the symbol that has been begun, from the arguments of GCMemoryManager::gc_end. */
int hotspot_end_pause(struct walk *w, struct pause *pause);
