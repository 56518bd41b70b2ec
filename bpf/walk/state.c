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
	w->runtime_state[0] = 0;
	w->mapping.start = w->mapping.end = 0;
	w->recent_count = 0;
	for (u32 i = 0; i < RECENT_MAPPINGS; i++)
		w->recent[i].start = w->recent[i].end = 0;
	for (u32 i = 0; i < WINDOWS; i++)
		w->windows[i].address = ~0ULL;
	w->stack = (struct raw_stack){ .type = RECORD_STACK };
	return 0;
}

WALKER int walk_push(struct walk *w, u32 kind_and_flags, u64 id, u32 position)
{
	if (!w || w->frame_count >= FRAME_ROOM)
		return 0;
	w->frames[bounded(w->frame_count++, FRAME_ROOM)] =
		(struct raw_frame){ id, position, kind_and_flags, kind_and_flags >> 16 };
	w->stack.id = hash_mix(hash_mix(w->stack.id, id), (u64)kind_and_flags << 32 | position);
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
