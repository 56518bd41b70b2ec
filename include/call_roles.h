/* The probes that follow the calls of one native function: see elf/calls/sites.h, probe/call.h. */
#pragma once

#include "probe.h"

/* A site's role is a set of these, since a function's first instruction may also be its last. */
enum {
	CALL_ENTERS = FIRST_EVENT_ROLE,
	CALL_RETURNS = CALL_ENTERS << 1,
	/* A jump whose target has no probes, unless it turns out to lie in the site's own part. */
	CALL_JUMPS_AWAY = CALL_ENTERS << 2,
	/* A jump to the function's first instruction, which is no new call. */
	CALL_STARTS_OVER = CALL_ENTERS << 3,
};

_Static_assert(!(CALL_ENTERS & (CALL_ENTERS - 1)), "roles are bits");

/* A site's arguments. The first is the event's own. */
enum {
	/* For CALL_JUMPS_AWAY, if it may be a switch. */
	JUMP_TARGET = 1,
	JUMP_OFFSET_IN_PART,
	JUMP_PART_BYTES,
};
