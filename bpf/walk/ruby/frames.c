/* The walk over a thread's control frames, which yields what Ruby's own backtrace would. */
#include "walk/ruby/ruby.h"
#include "walk/runtimes.h"

/* The first word of a frame's environment: VM_FRAME_MAGIC_*, VM_FRAME_FLAG_* and VM_ENV_FLAG_*. */
enum {
	MAGIC_MASK = 0x7fff0001,
	MAGIC_METHOD = 0x11110001,
	MAGIC_BLOCK = 0x22220001,
	MAGIC_CLASS = 0x33330001,
	MAGIC_TOP = 0x44440001,
	MAGIC_C_FUNCTION = 0x55550001,
	MAGIC_C_BLOCK = 0x66660001,
	MAGIC_EVAL = 0x77770001,
	MAGIC_RESCUE = 0x78880001,
	MAGIC_DUMMY = 0x79990001,
	FLAG_FINISH = 0x20,
	FLAG_LOCAL = 0x02,
};

enum {
	/* Where struct ruby_scope starts, from ep. */
	ENV_METHOD = -16,
	ENV_TAG_MASK = 3,
	SPECIAL_VARIABLES_METHOD = 8, /* vm_svar.cref_or_me */
	MAX_NESTED_SCOPES = 64,
	/* Frames that are not shown count too. */
	MAX_CONTROL_FRAMES = 4 * MAX_LANGUAGE_FRAMES,
	FRAME_WINDOW = 0,
	ENV_WINDOW = 1,
};

static ALWAYS_INLINE bool recall(struct walk *w, u64 key)
{
	u64 old = key ^ ruby_state(w)->old_age, young = key ^ ruby_state(w)->young_age;

	return cache_find_local(w, old) || cache_find_local(w, young) ||
	       cache_find_shared(w, old) || cache_find_shared(w, young);
}

static inline void remember(struct walk *w, u64 key, bool old)
{
	const struct ruby_state *state = ruby_state(w);

	if (state->may_remember && w->cached[0] && !w->fault)
		cache_store(w, key ^ (old ? state->old_age : state->young_age));
}

static ALWAYS_INLINE u64 function_key(const struct ruby_state *state)
{
	return hash_mix(hash_mix(state->iseq, 0), state->method);
}

static ALWAYS_INLINE u64 position_key(const struct ruby_state *state)
{
	return hash_mix(function_key(state), state->pc);
}

/* Leaves the symbol and the line of the state's iseq, method and pc in w->cached. */
WALKER int ruby_describe_frame(struct walk *w)
{
	if (!w)
		return 0;

	const struct ruby_state *state = ruby_state(w);
	u32 old_flags = ruby_layout(w)->traits.old_flags;
	u64 iseq_flags = ruby_flags(w, state->iseq);
	u64 method_flags = ruby_flags(w, state->method);
	bool old = (!state->iseq || (iseq_flags & old_flags) == old_flags) &&
		   (!state->method || (method_flags & old_flags) == old_flags);

	w->cached[0] = w->cached[1] = 0;
	if (state->iseq && (iseq_flags & INTERNAL_MASK) != INTERNAL_ISEQ)
		return 0;
	if (!recall(w, function_key(state))) {
		w->cached[0] = ruby_frame_symbol(w);
		remember(w, function_key(state), old);
	}
	w->cached[1] = ruby_frame_line(w);
	remember(w, position_key(state), old);
	return 0;
}

enum lookup {
	NO_METHOD,
	NEW_METHOD,
	/* w->cached has the frame's symbol and line. */
	RECALLED,
};

/* Reads the three words of an environment, which moves to the heap when a Proc captures it. */
static ALWAYS_INLINE void read_env(struct walk *w, u64 env)
{
	struct ruby_state *state = ruby_state(w);
	u64 first = env + ENV_METHOD;

	if (env - state->stack >= state->stack_end - state->stack) {
		w->fault |= !env_read(w, &state->scope, sizeof(state->scope), first);
		return;
	}
	state->scope.method = window_u64(w, ENV_WINDOW, first);
	state->scope.enclosing = window_u64(w, ENV_WINDOW, first + 8);
	state->scope.flags = window_u64(w, ENV_WINDOW, env);
}

/* Looks in the state's scope for the frame's method, and gives an enum lookup. */
WALKER int ruby_try_scope(struct walk *w)
{
	if (!w)
		return NO_METHOD;

	struct ruby_state *state = ruby_state(w);

	state->method = state->scope.method;
	/* Only method entries are remembered, so a hit spares reading what this is. */
	if (recall(w, position_key(state)))
		return RECALLED;

	u64 flags = ruby_flags(w, state->method);

	if ((flags & INTERNAL_MASK) == INTERNAL_SPECIAL_VARIABLES) {
		state->method = read_u64(w, state->method + SPECIAL_VARIABLES_METHOD);
		if (state->method && recall(w, position_key(state)))
			return RECALLED;
		flags = ruby_flags(w, state->method);
	}
	return (flags & INTERNAL_MASK) == INTERNAL_METHOD ? NEW_METHOD : NO_METHOD;
}

WALKER int ruby_enter_enclosing_scope(struct walk *w)
{
	if (!w || ruby_state(w)->scope.flags & FLAG_LOCAL || w->fault)
		return false;
	read_env(w, ruby_state(w)->scope.enclosing & ~(u64)ENV_TAG_MASK);
	return true;
}

/* A block's method is that of the nearest enclosing scope that has one. True if it is recalled. */
WALKER int ruby_find_method(struct walk *w)
{
	if (!w)
		return false;
	for (u32 depth = 0; depth < MAX_NESTED_SCOPES; depth++) {
		int found = ruby_state(w)->scope.method ? ruby_try_scope(w) : NO_METHOD;

		if (found != NO_METHOD)
			return found == RECALLED;
		if (!ruby_enter_enclosing_scope(w))
			break;
	}
	ruby_state(w)->method = 0;
	return recall(w, position_key(ruby_state(w)));
}

static ALWAYS_INLINE void push_frame(struct walk *w, u64 flags)
{
	struct ruby_state *state = ruby_state(w);
	u32 entry = flags & FLAG_FINISH && state->iseq ? RAW_ENTRY : 0;

	if (state->hide_next || w->fault)
		w->cached[0] = w->cached[1] = 0;
	walk_push(w, WITH_FLAGS(RAW_LANGUAGE, entry | (state->hide_next ? RAW_HIDDEN : 0)),
		  w->cached[0], w->cached[1]);
	state->hide_next =
		(flags & MAGIC_MASK) == MAGIC_RESCUE && ruby_layout(w)->traits.folds_rescue;
}

static inline int stop(struct ruby_state *state, enum walk_end end)
{
	state->end = end;
	return STEP_DONE;
}

enum {
	STEP_TO_SHOWN_FRAME = -1
};

/* Reads the next control frame into the state. */
static ALWAYS_INLINE int next_frame(struct walk *w)
{
	struct ruby_state *state = ruby_state(w);
	const struct ruby_offsets *at = ruby_at(w);
	u64 frame = state->next_frame;

	state->next_frame += at->frame_size;
	/* The bottom frame is a placeholder. */
	if (state->next_frame >= state->stack_end)
		return stop(state, END_WHOLE);
	if (w->frame_count - w->stack.kernel_count - w->stack.native_count >= MAX_LANGUAGE_FRAMES)
		return stop(state, END_TRUNCATED);
	w->fault = false;
	state->pc = window_u64(w, FRAME_WINDOW, frame + at->frame_pc);
	state->iseq = window_u64(w, FRAME_WINDOW, frame + at->frame_iseq);

	read_env(w, window_u64(w, FRAME_WINDOW, frame + at->frame_env));

	u64 magic = w->fault ? 0 : state->scope.flags & MAGIC_MASK;

	switch (magic) {
	case MAGIC_C_FUNCTION:
		state->iseq = state->pc = 0;
		return STEP_TO_SHOWN_FRAME;
	case MAGIC_METHOD:
	case MAGIC_BLOCK:
	case MAGIC_CLASS:
	case MAGIC_TOP:
	case MAGIC_EVAL:
	case MAGIC_RESCUE:
		/* A top frame with no pc stands for C code, such as an extension's Init. */
		return state->pc || magic != MAGIC_TOP ? STEP_TO_SHOWN_FRAME : STEP_ON;
	case MAGIC_C_BLOCK:
	case MAGIC_DUMMY:
		return STEP_ON;
	default:
		return stop(state, END_BAD_LANGUAGE_FRAME);
	}
}

/* Most frames are of a method that was seen lately. Those are pushed here, with no further call. */
WALKER int ruby_step(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	struct ruby_state *state = ruby_state(w);
	int step = next_frame(w);

	if (step != STEP_TO_SHOWN_FRAME)
		return step;
	state->method = state->scope.method;
	if (!state->method || !cache_find_local(w, position_key(state) ^ state->old_age))
		return STEP_TO_SHOWN_FRAME;
	push_frame(w, state->scope.flags);
	return STEP_ON;
}

static ALWAYS_INLINE int ruby_turn(struct walk *w)
{
	int step = ruby_step(w);
	u64 flags = ruby_state(w)->scope.flags;

	if (step != STEP_TO_SHOWN_FRAME)
		return step;
	if (!ruby_find_method(w))
		ruby_describe_frame(w);
	push_frame(w, flags);
	return STEP_ON;
}

DEFINE_LOOP(repeat_ruby_turn, ruby_turn)

static inline void push_thread_name(struct walk *w, u64 name)
{
	if (name < PAGE_BYTES)
		return;
	if (!recall(w, hash_mix(name, 0))) {
		symbol_begin(w);
		w->cached[0] = ruby_add_string(w, 0, name) ? symbol_finish(w) : 0;
		remember(w, hash_mix(name, 0), false);
	}
	walk_push(w, RAW_THREAD_NAME, w->cached[0], 0);
}

ALWAYS_INLINE int ruby_walk_context(struct walk *w, u64 ec)
{
	if (!w || !ec)
		return END_NO_THREAD_STATE;

	struct ruby_state *state = ruby_state(w);
	const struct ruby_offsets *at = ruby_at(w);

	w->fault = false;
	state->stack = read_u64(w, ec + at->ec_stack);
	state->stack_end = state->stack + read_u64(w, ec + at->ec_stack_words) * 8;
	state->next_frame = read_u64(w, ec + at->ec_frame);
	if (!state->stack || !state->next_frame)
		return END_NO_THREAD_STATE;

	u64 thread = read_u64(w, ec + at->ec_thread);

	state->vm = read_u64(w, thread + at->thread_vm);
	if (w->fault || state->next_frame < state->stack || state->next_frame > state->stack_end)
		return END_BAD_LANGUAGE_FRAME;
	ruby_observe_gc(w, ec, thread);
	push_thread_name(w, read_u64(w, thread + at->thread_name));
	state->hide_next = false;
	state->end = END_TRUNCATED;
	repeat_ruby_turn(w, MAX_CONTROL_FRAMES);
	return (int)state->end;
}

WALKER int ruby_walk(struct walk *w)
{
	/* The thread's own context. The VM's "running" one may be another thread's. */
	return w ? ruby_walk_context(w, read_tls(w, &ruby_layout(w)->current_ec)) : 0;
}
