/* What the native walk needs to know of PHP: its registers, and the stacks of fibers. */
#include "walk/php/php.h"

/*
 * A fiber's stack ends in code with no unwind information. The stack that resumed it begins with
 * what looks like a frame that has a frame pointer, so the walk is left to find that.
 */
static ALWAYS_INLINE void leave_fiber(struct walk *w)
{
	struct php_state *state = php_state(w);
	const struct php_layout *layout = php_layout(w);

	if (!state->fibers_passed++)
		state->context = php_global(w, &layout->executor, layout->at.executor_context);
	state->context = read_u64(w, state->context + layout->at.context_resumer);

	u64 saved = read_u64(w, state->context);

	php_set_frame_pointer(w, 0);
	for (u32 at = PHP_FIRST_SAVED_PC; at <= PHP_LAST_SAVED_PC; at += 8) {
		if (php_code_holds(w, &layout->fiber_switch, read_u64(w, saved + at))) {
			w->stack.registers.general[REGISTER_SP] = saved + at - 8;
			php_set_frame_pointer(w, saved + at - 8);
			return;
		}
	}
}

WALKER int php_observe_frame(struct walk *w)
{
	if (!w)
		return 0;

	struct php_state *state = php_state(w);
	const struct php_layout *layout = php_layout(w);
	u64 address = code_address(&w->stack.registers);

	if (php_code_holds(w, &layout->fiber_start, address) && !w->stack.registers.interrupted) {
		leave_fiber(w);
		return 0;
	}
	if (!state->running && (php_code_holds(w, &layout->loop, address) ||
				php_code_holds(w, &layout->cold_loop, address))) {
		state->running = PHP_INTERPRETING;
		state->loop_frame = preserved_register(w, PHP_LOOP_FRAME);
		state->loop_op = preserved_register(w, PHP_LOOP_OP);
		w->fault = false;
	}
	return state->running ? NOTHING_TO_OBSERVE : 0;
}
