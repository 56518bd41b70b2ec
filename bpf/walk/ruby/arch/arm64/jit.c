/*
 * Native unwinding through the code that YJIT and ZJIT generate, which has no unwind tables. Each
 * entry, and each of ZJIT's methods, begins by pushing a frame record.
 */
#include "frame_record.h"
#include "walk/runtimes.h"

enum {
	MAX_FRAME_BYTES = 1 << 16
};

static ALWAYS_INLINE bool returns_to_ruby(struct walk *w, u64 address)
{
	return mapping_contains(&w->runtime.mapping, address) && is_return_address(w, address);
}

WALKER int ruby_step_generated(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	struct registers *registers = &w->stack.registers;
	u64 link = unrecorded_return(w);
	u64 caller = recorded_return(w, registers->general[REGISTER_FP], MAX_FRAME_BYTES);
	bool is_at_edge = returns_to_ruby(w, link);
	/* ZJIT's methods call each other natively. */
	bool is_ours = is_at_edge || returns_to_ruby(w, caller) ||
		       (is_return_address(w, caller) && w->mapping.file == NO_FILE);

	w->fault = false;
	if (!is_ours)
		return NOT_GENERATED;
	walk_push(w, RAW_GENERATED, w->runtime.place.file, 0);
	if (is_at_edge)
		return step_by_link(w, link);

	int step = step_by_frame_pointer(w);

	/* The record is at the very top of its frame. */
	registers->guessed_sp = 0;
	return step;
}
