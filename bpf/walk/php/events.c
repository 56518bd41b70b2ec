/* What PHP knows at the probes of its collector. */
#include "walk/events.h"

#include "walk/php/php.h"

static ALWAYS_INLINE u32 collections_so_far(struct walk *w, const struct pause *pause)
{
	return read_u32(w, w->runtime.bias + pause->arguments[PHP_PAUSE_RUNS]);
}

WALKER int php_begin_pause(struct walk *w, struct pause *pause)
{
	if (!w || !pause)
		return false;
	/* A destructor may call gc_collect_cycles, which then does nothing. */
	pause->may_nest = true;
	pause->before[0] = collections_so_far(w, pause);
	return true;
}

/* With no candidates for a cycle, there is no collection. After destructors there are two. */
WALKER int php_end_pause(struct walk *w, struct pause *pause)
{
	if (!w || !pause)
		return false;
	pause->collections = collections_so_far(w, pause) - pause->before[0];
	return pause->collections != 0;
}
