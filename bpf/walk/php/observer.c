/* What the native walk needs to know of PHP: its registers, and the stacks of fibers. */
#include "walk/php/php.h"

/* A fiber's stack ends in code with no unwind information. The walk goes on in its resumer's. */
static ALWAYS_INLINE void leave_fiber(struct walk *w)
{
	struct php_state *state = php_state(w);
	const struct php_layout *layout = php_layout(w);

	if (!state->fibers_passed++)
		state->context = php_global(w, &layout->executor, layout->at.executor_context);
	state->context = read_u64(w, state->context + layout->at.context_resumer);
	php_return_to_context(w, read_u64(w, state->context));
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
