/* Native unwinding through the code of opcache's JIT, and of the patterns that PCRE compiles. */
#include "walk/php/php.h"

/* The JIT's code is the end of opcache's memory. While it is writable, they are one mapping. */
static ALWAYS_INLINE bool is_in_jit(struct walk *w)
{
	return php_find_opcache(w, w->mapping.start - w->mapping.executable);
}

/* A late sample can outlive its worker. What is no pattern is then taken for the JIT's code. */
static ALWAYS_INLINE bool has_ended(struct walk *w)
{
	return !ENV_IN_KERNEL && !env_read(w, w->scratch, sizeof(u64),
					   w->runtime.bias + php_layout(w)->executor.address);
}

/* The loop jumps to the JIT's code, which runs in its frame. The walk goes on as if it had called.
 */
WALKER int php_step_generated(struct walk *w)
{
	if (!w)
		return STEP_DONE;
	if (!is_in_jit(w)) {
		int step = php_step_out_of_pattern(w);

		if (step != NOT_GENERATED || !has_ended(w))
			return step;
	}

	struct php_state *state = php_state(w);
	u64 sp = php_find_loop_frame(w);

	if (!state->running) {
		state->running = PHP_IN_JIT;
		state->jit_callee = php_jit_callee(w);
	}
	walk_push(w, RAW_GENERATED, w->runtime.place.file, 0);
	w->fault = !sp;
	return native_return(w, w->runtime.bias + php_layout(w)->in_loop, sp);
}
