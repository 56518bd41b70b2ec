/* What the two halves of -e usdt: share. */
#pragma once

#include "probe.h"

/* The site's arguments are on the right. */
enum {
	PROBE_BEGIN = FIRST_EVENT_ROLE, /* the one that --arg names */
	PROBE_END,
};
