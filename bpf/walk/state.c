/* A walk's own state: its frames so far, and its runtime. */
#include "walk/walk.h"

WALKER int walk_reset(struct walk *w, u64 epoch)
{
	if (!w)
		return 0;
	w->epoch = epoch;
	w->frame_count = 0;
	w->fault = false;
	w->unchecked = w->urgent = false;
	w->recent_are_fresh = false;
	w->runtime_state[0] = 0;
	w->mapping.start = w->mapping.end = 0;
	for (u32 i = 0; i < WINDOWS; i++)
		w->windows[i].address = NO_PAGE;
	w->stack = (struct raw_stack){ .type = RECORD_STACK };
	return 0;
}

WALKER int walk_bind_runtime(struct walk *w, u64 address)
{
	if (!w)
		return false;
	if (w->stack.runtime_file)
		return true;
	if (!address || !walk_find_mapping(w, address) || !w->mapping.executable ||
	    !w->mapping.info.runtime || !env_load_runtime(w, w->mapping.file))
		return false;
	w->stack.runtime_file = w->mapping.file;
	w->stack.runtime_address = address;
	w->unchecked = w->mapping.info.unchecked;
	w->runtime_mapping = w->mapping;
	w->bias = w->mapping.start - w->mapping.offset - w->runtime.code_displacement;
	return true;
}
