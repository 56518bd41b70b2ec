/* What the two halves of -e alloc share, with the runtimes. */
#pragma once

#include "probe.h"

/* The site's arguments are on the right. */
enum {
	PROBE_NEW_OBJECT = FIRST_EVENT_ROLE, /* class, the runtime's flags */
	PROBE_NEW_BYTES, /* class, the bytes that it stands for, its own bytes */
};
