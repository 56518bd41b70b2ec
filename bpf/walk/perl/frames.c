/*
 * The walk over an interpreter's stacks of contexts, which yields what caller would. A context
 * holds its caller's place, so each frame takes its place from the context after it.
 */
#include "walk/perl/perl.h"
#include "walk/runtimes.h"

enum {
	/* Loops and blocks are contexts too. */
	MAX_CONTEXTS = 8 * MAX_LANGUAGE_FRAMES,
	MAX_BLOCKS_TO_CALLER = 6,
	HIDDEN_ENTRY = WITH_FLAGS(RAW_LANGUAGE, RAW_ENTRY | RAW_HIDDEN),
};

static ALWAYS_INLINE u64 context_word(struct walk *w, u64 context, u32 offset)
{
	return window_u64(w, CONTEXT_WINDOW, context + offset);
}

static ALWAYS_INLINE int stop(struct perl_state *state, enum walk_end end)
{
	state->end = end;
	return STEP_DONE;
}

static ALWAYS_INLINE u64 next_context(struct walk *w)
{
	const struct perl_state *state = perl_state(w);

	return state->contexts + (u64)(state->contexts_left - 1) * perl_at(w)->context_size;
}

/* Leaves the PERL_SI fetched. */
static ALWAYS_INLINE int perl_enter_stack(struct walk *w, u64 stack)
{
	if (!perl_fetch(w, stack, perl_at(w)->stack_type + sizeof(u32)))
		return false;

	struct perl_state *state = perl_state(w);
	const struct perl_offsets *at = perl_at(w);

	state->contexts = fetched_u64(w, at->stack_contexts);
	state->contexts_left = fetched_u32(w, at->stack_top) + 1;
	state->stack_type = fetched_u32(w, at->stack_type);
	state->previous_stack = fetched_u64(w, at->stack_previous);
	state->eval_is_entry = false;
	return state->contexts % 8 == 0 &&
	       state->contexts_left <= fetched_u32(w, at->stack_room) + 1;
}

static ALWAYS_INLINE void push_frame(struct walk *w, u32 flags, u32 is_entry)
{
	const struct perl_state *state = perl_state(w);
	u64 key = perl_symbol_key(w, flags);
	u64 place = hash_mix(hash_mix(key, state->op), state->after_call);

	if (!key || !cache_find(w, place)) {
		u64 symbol = perl_frame_symbol(w, flags, key);

		w->cached[1] = perl_frame_line(w);
		w->cached[0] = symbol;
		if (key && symbol && !w->fault)
			cache_store(w, place);
	}
	walk_push(w, WITH_FLAGS(RAW_LANGUAGE, is_entry ? RAW_ENTRY : 0), w->cached[0],
		  w->cached[1]);
}

static ALWAYS_INLINE int perl_move_to_caller(struct walk *w, u64 context)
{
	struct perl_state *state = perl_state(w);
	u64 callee = state->statement.address;

	perl_load_statement(w, context_word(w, context, perl_at(w)->context_statement));
	state->op = context_word(w, context, perl_at(w)->context_return);
	state->after_call = true;
	/*
	 * Before 5.36 every BEGIN block is called from the one PL_compiling, and caller gives them
	 * all the innermost file. The place in the block is the place in the file that it belongs
	 * to.
	 */
	if (!state->statement.identity && state->compiling_is_stale)
		perl_load_statement(w, state->stack_type == STACK_BEGIN_BLOCK ? callee : 0);
	return STEP_ON;
}

/* The type of the next context with its flags; that of a sub if there is none. */
static ALWAYS_INLINE u32 next_type(struct walk *w)
{
	return perl_state(w)->contexts_left ? (u8)context_word(w, next_context(w), 0) : CONTEXT_SUB;
}

/* A call from C returns to no op. Nor does one that is the last op of these kinds of block. */
static ALWAYS_INLINE int perl_is_called_from_c(struct walk *w, u64 context)
{
	if (context_word(w, context, perl_at(w)->context_return))
		return false;

	u32 caller = next_type(w), type = caller & CONTEXT_TYPE_MASK;

	return type != CONTEXT_SORT_BLOCK && type != CONTEXT_DEFER &&
	       !(type == CONTEXT_SUB && caller & CALL_IN_PATTERN);
}

static ALWAYS_INLINE int perl_step_sub(struct walk *w, u64 context, u32 type)
{
	struct perl_state *state = perl_state(w);
	u64 sub = context_word(w, context, perl_at(w)->context_sub);
	bool is_entry = type & CALL_REPEATS || perl_is_called_from_c(w, context);

	/* call_sv wraps the sub in an eval for G_EVAL, and then that is the loop's first frame. */
	state->eval_is_entry = is_entry && !(type & CALL_REPEATS) &&
			       next_type(w) == (CONTEXT_EVAL | EVAL_IS_BLOCK) &&
			       !context_word(w, next_context(w), perl_at(w)->context_return);
	is_entry = is_entry && !state->eval_is_entry;
	/* A code block of a pattern runs in the sub that it is written in. A sub that has returned
	 * may still be running destructors. */
	if (type & CALL_IS_FAKE || !sub) {
		if (is_entry)
			walk_push(w, HIDDEN_ENTRY, 0, 0);
		return sub ? STEP_ON : perl_move_to_caller(w, context);
	}
	if (!perl_load_sub(w, sub))
		return stop(state, END_BAD_LANGUAGE_FRAME);
	/* Only sort gives an XS sub a context. It runs no loop. */
	push_frame(w, 0, is_entry && !(state->sub.flags & SUB_IS_XS));
	return perl_move_to_caller(w, context);
}

static ALWAYS_INLINE int perl_step_eval(struct walk *w, u64 context, u32 type)
{
	if (type & EVAL_IS_TRY)
		return STEP_ON;

	struct perl_state *state = perl_state(w);
	const struct perl_offsets *at = perl_at(w);

	if (type & EVAL_IS_BLOCK) {
		push_frame(w, PERL_IS_EVAL, state->eval_is_entry);
	} else {
		/* Until its compilation begins, the place is still the caller's. */
		if (state->statement.identity &&
		    state->statement.address == context_word(w, context, at->context_statement))
			perl_load_statement(w, 0);
		push_frame(w,
			   context_word(w, context, at->context_required) ? PERL_IS_REQUIRE
									  : PERL_IS_EVAL,
			   perl_is_called_from_c(w, context));
		state->compiling_is_stale = true;
	}
	state->eval_is_entry = false;
	return perl_move_to_caller(w, context);
}

static ALWAYS_INLINE int step_to_previous_stack(struct walk *w)
{
	struct perl_state *state = perl_state(w);

	if (state->stack_type == STACK_MAIN) {
		push_frame(w, PERL_IS_MAIN, false);
		return stop(state, END_WHOLE);
	}
	if (++state->stacks_passed > MAX_LANGUAGE_FRAMES)
		return stop(state, END_TRUNCATED);
	return perl_enter_stack(w, state->previous_stack) ? STEP_ON
							  : stop(state, END_BAD_LANGUAGE_FRAME);
}

static ALWAYS_INLINE int step(struct walk *w)
{
	struct perl_state *state = perl_state(w);

	if (!language_frames_left(w))
		return stop(state, END_TRUNCATED);
	if (!state->contexts_left)
		return step_to_previous_stack(w);
	w->fault = false;

	u64 context = next_context(w);
	u32 type = next_type(w);

	state->contexts_left--;
	if (w->fault || (type & CONTEXT_TYPE_MASK) > CONTEXT_DEFER)
		return stop(state, END_BAD_LANGUAGE_FRAME);
	switch (type & CONTEXT_TYPE_MASK) {
	case CONTEXT_SUB:
	case CONTEXT_FORMAT:
		return perl_step_sub(w, context, type);
	case CONTEXT_EVAL:
		return perl_step_eval(w, context, type);
	case CONTEXT_SORT_BLOCK:
	case CONTEXT_DEFER:
		walk_push(w, HIDDEN_ENTRY, 0, 0);
		return STEP_ON;
	default:
		return STEP_ON;
	}
}

DEFINE_LOOP(repeat_step, step)

/* Whether the top context's sub may be its own caller, and so share the caller's statement. */
WALKER int perl_may_recurse(struct walk *w, u64 sub)
{
	if (!w)
		return false;

	u64 context = next_context(w);

	for (u32 i = 1; i < perl_state(w)->contexts_left; i++) {
		context -= perl_at(w)->context_size;
		if (i > MAX_BLOCKS_TO_CALLER)
			return true;
		if ((context_word(w, context, 0) & CONTEXT_TYPE_MASK) == CONTEXT_SUB)
			return context_word(w, context, perl_at(w)->context_sub) == sub;
	}
	return false;
}

/*
 * The interpreter can be stopped half way into or out of a call. Then the top context may not be
 * filled in yet, or the current statement may not be its own.
 */
static ALWAYS_INLINE int perl_settle_top(struct walk *w, u32 top_call)
{
	if (!perl_state(w)->contexts_left)
		return 0;

	struct perl_state *state = perl_state(w);
	const struct perl_offsets *at = perl_at(w);
	u64 context = next_context(w);
	u32 flags = next_type(w), type = flags & CONTEXT_TYPE_MASK;

	if (type != CONTEXT_SUB && (type != CONTEXT_EVAL || flags & EVAL_IS_TRY))
		return 0;
	if (!perl_fetch(w, state->op, CODE_FIRST_CHILD))
		__builtin_memset(state->fetched, 0, CODE_FIRST_CHILD);

	u64 next_op = fetched_u64(w, CODE_NEXT);
	bool calling = (fetched_u32(w, CODE_BITS) & CODE_TYPE_MASK) == at->op_entersub;
	u64 sub = context_word(w, context, at->context_sub);

	if (top_call != state->contexts_left - 1 || (type == CONTEXT_SUB && !sub)) {
		if (!calling && type == CONTEXT_SUB)
			perl_move_to_caller(w, context);
		state->contexts_left--;
	} else if (type == CONTEXT_SUB && flags & CALL_REPEATS && !state->op) {
		/* Between two calls of a block, as in List::Util::first, no loop runs. */
		perl_move_to_caller(w, context);
		state->contexts_left--;
	} else if (type == CONTEXT_SUB && !(flags & CALL_IS_FAKE) &&
		   state->statement.address == context_word(w, context, at->context_statement) &&
		   perl_load_sub(w, sub) && !(state->sub.flags & SUB_IS_XS) &&
		   (state->op == state->sub.start ||
		    next_op == context_word(w, context, at->context_return) ||
		    (calling && !perl_may_recurse(w, sub)))) {
		/* The sub has not reached its first statement. Its return op may not be stored yet.
		 */
		perl_load_statement(w, state->sub.start);
	}
	return 0;
}

WALKER int perl_walk(struct walk *w)
{
	if (!w || !perl_find_interpreter(w))
		return END_NO_THREAD_STATE;

	struct perl_state *state = perl_state(w);
	u64 stack = perl_variable(w, PERL_STACK);

	if (!stack)
		return END_NO_THREAD_STATE;
	if (!perl_enter_stack(w, stack))
		return END_BAD_LANGUAGE_FRAME;

	u32 top_call = fetched_u32(w, perl_at(w)->stack_top_call);

	state->stacks_passed = state->search.steps = 0;
	state->after_call = state->compiling_is_stale = false;
	state->op = perl_variable(w, PERL_OP);
	perl_load_statement(w, perl_variable(w, PERL_STATEMENT));
	perl_settle_top(w, top_call);
	state->end = END_TRUNCATED;
	repeat_step(w, MAX_CONTEXTS);
	return (int)state->end;
}
