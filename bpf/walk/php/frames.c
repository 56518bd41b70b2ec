/* The walk over PHP's chain of frames, which yields what debug_backtrace would. */
#include "walk/php/php.h"
#include "walk/runtimes.h"

enum {
	/* Frames that are not shown count too. */
	MAX_STEPS = 2 * MAX_LANGUAGE_FRAMES,
	FRAME_WINDOW = 0,
	/* The frame has been read, and is not in the cache. */
	STEP_TO_NAME = -1,
	/* The frame stands for the generators that have delegated to the one that runs. */
	STEP_TO_DELEGATORS = -2,
};

static inline int stop(struct php_state *state, enum walk_end end)
{
	state->end = end;
	return STEP_DONE;
}

static ALWAYS_INLINE u64 frame_word(struct walk *w, u64 frame, u32 offset)
{
	return window_u64(w, FRAME_WINDOW, frame + offset);
}

static ALWAYS_INLINE void push_frame(struct walk *w, u64 symbol, union php_position position)
{
	struct php_state *state = php_state(w);
	u32 flags = state->is_entry && !position.is_internal ? RAW_ENTRY : 0;

	if (!position.is_dummy)
		walk_push(w, WITH_FLAGS(RAW_LANGUAGE, flags), symbol, position.line);
	state->callee = state->function;
	state->is_leaf = false;
}

/* Up to 7.4 there are other frames with no function, and those have no object. */
static ALWAYS_INLINE int php_is_placeholder(struct walk *w, u64 frame)
{
	return frame && !read_u64(w, frame + PHP_FRAME_FUNCTION) &&
	       (read_u64(w, frame + PHP_FRAME_CALL) & PHP_CALL_TYPE_MASK) == PHP_CALL_HAS_OBJECT;
}

/* The generator that runs is the last of the chain, and has a frame of its own. */
static inline int note_delegator(struct walk *w)
{
	struct php_state *state = php_state(w);
	u64 delegate = read_u64(w, state->generator + php_at(w)->generator_delegate);

	if (!delegate)
		return STEP_DONE;
	state->delegators[bounded(state->delegators_left++, MAX_DELEGATIONS)] = state->generator;
	state->generator = delegate;
	return STEP_ON;
}

DEFINE_LOOP(note_delegators, note_delegator)

static ALWAYS_INLINE int php_find_delegators(struct walk *w)
{
	struct php_state *state = php_state(w);

	note_delegators(w, MAX_LANGUAGE_FRAMES);
	/* A cycle would take as long at each further placeholder. */
	if (state->delegators_left == MAX_LANGUAGE_FRAMES)
		return stop(state, END_TRUNCATED);
	state->delegator_count = state->delegators_left;
	return w->fault ? stop(state, END_BAD_LANGUAGE_FRAME) : STEP_ON;
}

static ALWAYS_INLINE int php_read_delegator(struct walk *w)
{
	struct php_state *state = php_state(w);
	u32 depth = --state->delegators_left;

	if (state->delegator_count - depth > MAX_DELEGATIONS)
		return stop(state, END_TRUNCATED);

	u64 frame = read_u64(w, state->delegators[bounded(depth, MAX_DELEGATIONS)] +
					php_at(w)->generator_frame);

	state->function = read_u64(w, frame + PHP_FRAME_FUNCTION);
	state->op = read_u64(w, frame + PHP_FRAME_OP);
	state->is_entry = depth == 0;
	return w->fault ? stop(state, END_BAD_LANGUAGE_FRAME) : STEP_TO_NAME;
}

/* Reads the next frame. Most are of a place that was seen lately, and those are pushed here. */
static ALWAYS_INLINE int php_step(struct walk *w)
{
	struct php_state *state = php_state(w);
	u64 frame = state->next_frame;

	w->fault = false;
	if (!frame && !state->delegators_left)
		return stop(state, END_WHOLE);
	if (!language_frames_left(w))
		return stop(state, END_TRUNCATED);
	if (state->delegators_left)
		return php_read_delegator(w);
	/* From the last field, since the window moves down the stack. */
	state->next_frame = frame_word(w, frame, PHP_FRAME_CALLER);

	u32 call = frame_word(w, frame, PHP_FRAME_CALL);

	state->function = frame_word(w, frame, PHP_FRAME_FUNCTION);
	state->op = frame_word(w, frame, PHP_FRAME_OP);
	if (w->fault)
		return stop(state, END_BAD_LANGUAGE_FRAME);
	if (!state->function) {
		state->generator = read_u64(w, frame + PHP_FRAME_OBJECT);
		return php_is_placeholder(w, frame) ? STEP_TO_DELEGATORS : STEP_ON;
	}
	/* The loop saves its op only before it does what could look at the stack. */
	if (state->is_leaf && frame == state->loop_frame)
		state->op = state->loop_op;
	state->is_entry = call & PHP_CALL_FROM_C && !(call & PHP_CALL_OF_GENERATOR &&
						      php_is_placeholder(w, state->next_frame));
	if (!cache_find_local(w, php_position_key(state)))
		return STEP_TO_NAME;

	union php_position position = { .bits = w->cached[1] };

	if (position.frameless)
		return STEP_TO_NAME;
	push_frame(w, w->cached[0], position);
	return STEP_ON;
}

/* The function that the frame is calling without a frame, or 0. */
static ALWAYS_INLINE u64 php_frameless_callee(struct walk *w, u32 index)
{
	const struct php_state *state = php_state(w);
	const struct php_layout *layout = php_layout(w);
	u64 function = read_u64(w, php_global(w, &layout->frameless_functions, 0) + 8 * index);

	/* An observer has it called with a frame. */
	if (!state->is_leaf)
		return function == state->callee ? 0 : function;
	/* The op that the leaf saved may be long past. */
	if (state->running == PHP_IN_JIT)
		return state->jit_callee ==
				       read_u64(w, php_global(w, &layout->frameless_handlers, 0) +
							   8 * index)
			       ? function
			       : 0;
	return state->op == state->loop_op ? function : 0;
}

static ALWAYS_INLINE void push_frameless(struct walk *w, u32 index)
{
	struct php_state *state = php_state(w);
	u64 caller = state->function;

	state->function = php_frameless_callee(w, index);
	if (state->function && php_load_function(w))
		walk_push(w, RAW_LANGUAGE, php_function_symbol(w), 0);
	state->function = caller;
}

static ALWAYS_INLINE int php_turn(struct walk *w)
{
	int step = php_step(w);

	if (step == STEP_TO_DELEGATORS)
		return php_find_delegators(w);
	if (step != STEP_TO_NAME)
		return step;
	if (!cache_find(w, php_position_key(php_state(w)))) {
		if (!php_load_function(w))
			return stop(php_state(w), END_BAD_LANGUAGE_FRAME);
		php_find_position(w, php_function_symbol(w));
	}

	u64 symbol = w->cached[0];
	union php_position position = { .bits = w->cached[1] };

	if (position.frameless)
		push_frameless(w, position.frameless - 1);
	push_frame(w, symbol, position);
	return STEP_ON;
}

DEFINE_LOOP(repeat_php_turn, php_turn)

WALKER int php_walk(struct walk *w)
{
	if (!w)
		return 0;

	struct php_state *state = php_state(w);

	state->next_frame = php_global(w, &php_layout(w)->executor, php_at(w)->executor_frame);
	if (!state->next_frame)
		return END_WHOLE;
	if (state->running != PHP_INTERPRETING)
		state->loop_frame = state->loop_op = 0;
	php_observe_ages(w);
	state->is_leaf = true;
	state->delegators_left = 0;
	state->end = END_TRUNCATED;
	repeat_php_turn(w, MAX_STEPS);
	return (int)state->end;
}
