/* What the native walk needs to know of PHP: its registers, and the stacks of fibers. */
#include "walk/php/php.h"
#include "walk/runtimes.h"

enum {
	/* Among the PRESERVED_REGISTERS, R14 holds the interpreter's frame and R15 its op. */
	LOOP_FRAME = 4,
	LOOP_OP = 5,
	/* In what jump_fcontext saves, pc follows BP. Its place depends on the version. */
	FIRST_SAVED_PC = 0x38,
	LAST_SAVED_PC = 0x48,
};

/*
 * A fiber's stack ends in code with no unwind information. The stack that resumed it begins with
 * what looks like a frame that has a frame pointer, so the walk is left to find that.
 */
static ALWAYS_INLINE void leave_fiber(struct walk *w)
{
	struct php_state *state = php_state(w);
	const struct php_layout *layout = php_layout(w);
	u64 *general = w->stack.registers.general;

	if (!state->fibers_passed++)
		state->context = php_global(w, &layout->executor, layout->at.executor_context);
	state->context = read_u64(w, state->context + layout->at.context_resumer);

	u64 saved = read_u64(w, state->context);

	general[REGISTER_BP] = 0;
	for (u32 at = FIRST_SAVED_PC; at <= LAST_SAVED_PC && !general[REGISTER_BP]; at += 8)
		if (php_code_holds(w, &layout->fiber_switch, read_u64(w, saved + at)))
			general[REGISTER_SP] = general[REGISTER_BP] = saved + at - 8;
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
		state->loop_frame = preserved_register(w, LOOP_FRAME);
		state->loop_op = preserved_register(w, LOOP_OP);
		w->fault = false;
	}
	return state->running ? NOTHING_TO_OBSERVE : 0;
}
