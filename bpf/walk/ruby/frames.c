/* The walk over a thread's control frames, which yields what Ruby's own backtrace would. */
#include "walk/reuse.h"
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

/* An entry has its age above its line, so that a key has one place however old its objects are. */
static ALWAYS_INLINE bool is_current(struct walk *w)
{
	u32 age = w->cached[1] >> 32;

	return age == ruby_state(w)->old_age || age == ruby_state(w)->young_age;
}

static ALWAYS_INLINE bool recall_local(struct walk *w, u64 key)
{
	return cache_find_local(w, key) && is_current(w);
}

static ALWAYS_INLINE bool recall(struct walk *w, u64 key)
{
	return recall_local(w, key) || (cache_find_shared(w, key) && is_current(w));
}

static inline void remember(struct walk *w, u64 key, bool old)
{
	const struct ruby_state *state = ruby_state(w);

	w->cached[1] = (u64)(old ? state->old_age : state->young_age) << 32 | (u32)w->cached[1];
	if (state->may_remember && w->cached[0] && !w->fault)
		cache_store(w, key);
}

static ALWAYS_INLINE u64 function_key(struct walk *w)
{
	return hash_pair(w->epoch, ruby_state(w)->iseq, ruby_state(w)->method);
}

static ALWAYS_INLINE u64 position_key(struct walk *w)
{
	return hash_mix(function_key(w), ruby_state(w)->pc);
}

/* Leaves the symbol and the line of the state's iseq, method and pc in w->cached. */
static ALWAYS_INLINE int ruby_describe_frame(struct walk *w)
{
	const struct ruby_state *state = ruby_state(w);
	u32 old_flags = ruby_layout(w)->traits.old_flags;
	u64 iseq_flags = ruby_flags(w, state->iseq);
	u64 method_flags = ruby_flags(w, state->method);
	bool old = (!state->iseq || (iseq_flags & old_flags) == old_flags) &&
		   (!state->method || (method_flags & old_flags) == old_flags);

	w->cached[0] = w->cached[1] = 0;
	if (state->iseq && (iseq_flags & INTERNAL_MASK) != INTERNAL_ISEQ)
		return 0;
	/* A C function has only one position. */
	if (!state->iseq) {
		w->cached[0] = ruby_frame_symbol(w);
	} else if (!recall(w, function_key(w))) {
		w->cached[0] = ruby_frame_symbol(w);
		remember(w, function_key(w), old);
	}
	w->cached[1] = ruby_frame_line(w);
	remember(w, position_key(w), old);
	return 0;
}

enum lookup {
	NO_METHOD,
	NEW_METHOD,
	/* w->cached has the frame's symbol and line. */
	RECALLED,
};

static ALWAYS_INLINE bool is_on_stack(const struct ruby_state *state, u64 env)
{
	return env - state->stack < state->stack_end - state->stack;
}

/* Reads the three words of an environment, which moves to the heap when a Proc captures it. */
static ALWAYS_INLINE void read_env(struct walk *w, u64 env)
{
	struct ruby_state *state = ruby_state(w);
	u64 first = env + ENV_METHOD;

	if (!is_on_stack(state, env)) {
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
	if (recall_local(w, position_key(w)))
		return RECALLED;

	u64 flags = ruby_flags(w, state->method);

	if ((flags & INTERNAL_MASK) == INTERNAL_SPECIAL_VARIABLES) {
		state->method = read_u64(w, state->method + SPECIAL_VARIABLES_METHOD);
		if (state->method && recall_local(w, position_key(w)))
			return RECALLED;
		flags = ruby_flags(w, state->method);
	}
	if ((flags & INTERNAL_MASK) != INTERNAL_METHOD)
		return NO_METHOD;
	return recall(w, position_key(w)) ? RECALLED : NEW_METHOD;
}

WALKER int ruby_enter_enclosing_scope(struct walk *w)
{
	if (!w || ruby_state(w)->scope.flags & FLAG_LOCAL || w->fault)
		return false;
	struct ruby_scope *scope = &ruby_state(w)->scope;
	u64 env = scope->enclosing & ~(u64)ENV_TAG_MASK;

	/* It may be far from the frames that come next, so the window stays. */
	if (window_holds(&w->windows[ENV_WINDOW], env + ENV_METHOD))
		read_env(w, env);
	else
		w->fault |= !env_read(w, scope, sizeof(*scope), env + ENV_METHOD);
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
	return recall(w, position_key(w));
}

static ALWAYS_INLINE void push_frame(struct walk *w, u64 flags)
{
	struct ruby_state *state = ruby_state(w);
	u32 entry = flags & FLAG_FINISH && state->iseq ? RAW_ENTRY : 0;

	/* The next walk may do better. */
	if (w->fault || !w->cached[0])
		reuse_break(w);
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

/*
 * The words that say what a control frame is. An enclosing scope on the stack is that of a frame
 * nearer to the root, and until the next collection one on the heap stays what it is.
 */
static ALWAYS_INLINE u64 frame_digest(struct walk *w, u64 frame, __attribute__((unused)) u32 detail)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 pc = window_u64(w, FRAME_WINDOW, frame + at->frame_pc);
	u64 digest = hash_pair(0, pc, window_u64(w, FRAME_WINDOW, frame + at->frame_iseq));
	u64 env = window_u64(w, FRAME_WINDOW, frame + at->frame_env);

	if (!is_on_stack(ruby_state(w), env))
		return hash_mix(digest, env);
	digest = hash_pair(digest, env, window_u64(w, ENV_WINDOW, env + ENV_METHOD));

	u64 enclosing = window_u64(w, ENV_WINDOW, env + ENV_METHOD + 8);

	return hash_pair(digest, enclosing, window_u64(w, ENV_WINDOW, env));
}

DEFINE_REUSE(begin_ruby_reuse, REUSE_LANGUAGE, frame_digest)

/* Reads the next control frame into the state. */
static ALWAYS_INLINE int next_frame(struct walk *w)
{
	struct ruby_state *state = ruby_state(w);
	const struct ruby_offsets *at = ruby_at(w);
	u64 frame = state->next_frame;

	state->next_frame += at->frame_size;
	/* The bottom frame is a placeholder. */
	if (state->next_frame >= state->stack_end || reuse_joins(w, frame, state->hide_next))
		return stop(state, END_WHOLE);
	if (!language_frames_left(w))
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
static ALWAYS_INLINE int ruby_step(struct walk *w)
{
	struct ruby_state *state = ruby_state(w);
	u64 frame = state->next_frame;
	int step = next_frame(w);

	if (step != STEP_DONE)
		reuse_note(w,
			   (struct kept_step){ frame, state->hide_next, frame_digest(w, frame, 0),
					       .frames = step == STEP_TO_SHOWN_FRAME });
	if (step != STEP_TO_SHOWN_FRAME)
		return step;
	state->method = state->scope.method;
	if (!state->method || !recall_local(w, position_key(w)))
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
	if (!recall(w, hash_mix(w->epoch, name))) {
		symbol_begin(w);
		w->cached[0] = ruby_add_string(w, 0, name) ? symbol_finish(w) : 0;
		remember(w, hash_mix(w->epoch, name), false);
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
	begin_ruby_reuse(
		w,
		state->may_remember ? hash_pair(w->epoch, state->stack_end, state->young_age) : 0,
		state->next_frame, language_frames_left(w));
	repeat_ruby_turn(w, MAX_CONTROL_FRAMES);
	if (state->end == END_WHOLE)
		reuse_end(w);
	return (int)state->end;
}

WALKER int ruby_walk(struct walk *w)
{
	/* The thread's own context. The VM's "running" one may be another thread's. */
	return w ? ruby_walk_context(w, read_tls(w, &ruby_layout(w)->current_ec)) : 0;
}
