/*
 * What only the native stack knows: which interpreter a thread is running, and which XS subs, since
 * those push no context. Both are arguments that the caller keeps in a register across its call.
 */
#include "walk/perl/perl.h"
#include "walk/runtimes.h"

WALKER u64 perl_variable(struct walk *w, u32 which)
{
	if (!w)
		return 0;

	const struct perl_layout *layout = perl_layout(w);
	const u32 *offsets = &layout->at.interpreter_op;
	u64 index = bounded(which, PERL_VARIABLES);

	return read_u64(w, layout->has_interpreters ? perl_state(w)->interpreter + offsets[index]
						    : global_address(w, &layout->globals[index]));
}

WALKER int perl_try_interpreter(struct walk *w, u64 address)
{
	if (!w || address < PAGE_BYTES)
		return false;
	perl_state(w)->interpreter = address;
	/* A PERL_SI begins with its AV of arguments. */
	if (perl_body(w, read_u64(w, perl_variable(w, PERL_STACK)), VALUE_ARRAY))
		return true;
	perl_state(w)->interpreter = 0;
	return false;
}

/*
 * The loop's own interpreter comes first: threads::shared and threads->create point the thread's
 * key at another one for a while. The key serves while no loop runs, as when the program is
 * compiled.
 */
WALKER int perl_find_interpreter(struct walk *w)
{
	if (!w)
		return false;

	const struct perl_layout *layout = perl_layout(w);

	if (perl_state(w)->interpreter || !layout->has_interpreters)
		return true;
	if (layout->has_threads &&
	    perl_try_interpreter(
		    w, thread_key_value(w, read_u32(w, global_address(w, &layout->thread_key)))))
		return true;
	return w->stack.thread.tid == w->stack.thread.pid &&
	       perl_try_interpreter(w, read_u64(w, global_address(w, &layout->main_interpreter)));
}

/* The one XS sub that the frame's registers hold, or 0. */
WALKER u64 perl_called_xs(struct walk *w)
{
	u64 found = 0;

	for (u32 i = 0; w && i < PRESERVED_REGISTERS; i++) {
		u64 value = preserved_register(w, i);

		if (value == found || !perl_load_sub(w, value) ||
		    !(perl_state(w)->sub.flags & SUB_IS_XS))
			continue;
		if (found)
			return 0;
		found = value;
	}
	return found;
}

static ALWAYS_INLINE int perl_calls_xs(struct walk *w)
{
	if (w->stack.registers.interrupted)
		return false;
	for (u32 i = 0; i < MAX_XS_CALLS; i++)
		if (perl_layout(w)->xs_returns[i] == w->stack.registers.pc - w->runtime.bias)
			return true;
	return false;
}

WALKER int perl_observe_frame(struct walk *w)
{
	if (!w)
		return 0;

	const struct perl_layout *layout = perl_layout(w);
	struct perl_state *state = perl_state(w);
	u64 address = code_address(&w->stack.registers) - w->runtime.bias;

	if (perl_calls_xs(w)) {
		state->statement = (struct perl_statement){ 0 };
		walk_push(w, RAW_LANGUAGE,
			  perl_load_sub(w, perl_called_xs(w))
				  ? perl_frame_symbol(w, 0, perl_symbol_key(w, 0))
				  : 0,
			  0);
	} else if (address >= layout->loop_start && address < layout->loop_end &&
		   layout->has_interpreters && !state->interpreter) {
		for (u32 i = 0; i < PRESERVED_REGISTERS; i++)
			if (perl_try_interpreter(w, preserved_register(w, i)))
				break;
	}
	w->fault = false;
	return 0;
}
