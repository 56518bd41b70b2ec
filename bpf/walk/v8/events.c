#include "walk/events.h"

#include "walk/v8/v8.h"

/* From the arguments of Heap::PerformGarbageCollection. */
WALKER int v8_end_pause(struct walk *w, struct pause *pause)
{
	if (!w || !pause)
		return false;
	pause->collections = 1;
	w->symbol.flags = (u8)pause->arguments[1] << V8_REASON_SHIFT | (u8)pause->arguments[0];
	return true;
}
