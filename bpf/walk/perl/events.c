/* What Perl knows at its probes. */
#include "walk/events.h"

#include "walk/perl/perl.h"

WALKER int perl_starts_call(struct walk *w, u64 next_op)
{
	if (!w || !next_op || !perl_find_interpreter(w))
		return false;

	const struct perl_offsets *at = perl_at(w);
	u64 stack = perl_variable(w, PERL_STACK);
	s32 top = (s32)read_u32(w, stack + at->stack_top);
	u64 context = read_u64(w, stack + at->stack_contexts) + (u64)top * at->context_size;

	return top >= 0 && (read_unsigned(w, context, 1) & CONTEXT_TYPE_MASK) == CONTEXT_SUB &&
	       perl_load_sub(w, read_u64(w, context + at->context_sub)) &&
	       perl_state(w)->sub.start == next_op;
}

WALKER u64 perl_native_symbol(struct walk *w, u64 sub)
{
	if (!w)
		return 0;
	perl_state(w)->statement = (struct perl_statement){ 0 };
	return perl_load_sub(w, sub) ? perl_frame_symbol(w, 0, perl_symbol_key(w, 0)) : 0;
}
