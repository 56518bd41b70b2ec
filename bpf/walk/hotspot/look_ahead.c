/* Following the code from a frame's pc. The stack is the same by every path, so any will do. */
#include "arch_step_ahead.h"

static ALWAYS_INLINE void go_to_start(struct walk *w)
{
	rewind_registers(w);
	hotspot_state(w)->path.pc = w->stack.registers.pc;
	hotspot_state(w)->path.stored = 0;
}

WALKER int hotspot_begin_look_ahead(struct walk *w, u32 steps)
{
	if (!w)
		return 0;

	struct path_ahead *path = &hotspot_state(w)->path;
	u32 fault = w->fault;

	/* Moves the window there, unless that page is untouched so far. */
	hotspot_stack_word(w, hotspot_register(w, REGISTER_SP));
	note_start(w);
	w->fault = fault;
	go_to_start(w);
	for (u32 i = 0; i < BRANCH_WORDS; i++)
		path->branches[i] = 0;
	path->blob_bytes = hotspot_blob_get(w, hotspot_at(w)->blob_bytes);
	path->steps_left = steps;
	path->stop = AHEAD_GOES_ON;
	path->rejoins = path->has_branched = 0;
	return 0;
}

static ALWAYS_INLINE int step_ahead(struct walk *w)
{
	struct path_ahead *path = &hotspot_state(w)->path;

	path->steps_left--;
	path->stop = take_instruction(w);
	return path->stop == AHEAD_GOES_ON ? STEP_ON : STEP_DONE;
}

DEFINE_LOOP(repeat_step_ahead, step_ahead)

ALWAYS_INLINE int hotspot_look_ahead(struct walk *w)
{
	if (!w)
		return AHEAD_LOST;

	struct path_ahead *path = &hotspot_state(w)->path;

	if (path->stop == AHEAD_DEAD_END || path->stop == AHEAD_LEAVES)
		go_to_start(w);
	path->stop = AHEAD_GOES_ON;
	repeat_step_ahead(w, path->steps_left);
	return path->stop == AHEAD_GOES_ON ? AHEAD_LOST : (int)path->stop;
}
