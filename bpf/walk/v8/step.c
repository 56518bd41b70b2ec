/* One turn of the native loop in V8's code: locate a frame, push a function of it, move on. */
#include "walk/runtimes.h"
#include "walk/v8/v8.h"

enum {
	/* A walk that needs more is finished in user space, and the next goes on from there. */
	SOURCE_BLOCKS_FOR_A_WALK = (2 << 20) / V8_BLOCK_BYTES,
	MAX_REPEATED_FUNCTIONS = 8,
};

static ALWAYS_INLINE void start(struct walk *w)
{
	struct v8_state *state = v8_state(w);

	state->started = true;
	state->inlining = state->needs_host = state->guessed_sp = 0;
	state->script = state->live_bytecode = 0;
	state->budget = SOURCE_BLOCKS_FOR_A_WALK;
	for (u32 i = 0; i < V8_BLOCKS; i++)
		state->block_addresses[i] = NO_PAGE;
	for (u32 i = 0; i < V8_RECENT_FRAMES; i++)
		state->recent[i].key = 0;
}

static ALWAYS_INLINE struct v8_recent_frame *recent_frame(struct walk *w)
{
	return &v8_state(w)->recent[bounded(v8_state(w)->recent_key, V8_RECENT_FRAMES)];
}

/* All that decides what is pushed for the frame of a function, or 0 if there is more to it. */
static ALWAYS_INLINE u64 recent_key(struct walk *w)
{
	u64 pc = w->stack.registers.pc;

	if (!v8_state(w)->is_return || !(v8_frame_slot(w, V8_FRAME_MARKER) & V8_TAG))
		return 0;

	u64 key = hash_mix(pc, v8_frame_slot(w, V8_FRAME_FUNCTION));

	/* No other frame needs the offset, and for them it may be any word. */
	return v8_is_interpreter(w, v8_builtin_offset(w, pc))
		       ? hash_mix(key, v8_frame_slot(w, V8_FRAME_BYTECODE_OFFSET))
		       : key;
}

/* Pushes again what was pushed for a frame like this one. */
WALKER int v8_repeat_frame(struct walk *w)
{
	if (!w)
		return 0;

	struct v8_recent_frame recent = *recent_frame(w);

	for (u32 i = 0; i < MAX_REPEATED_FUNCTIONS && i < recent.count; i++) {
		struct raw_frame frame = w->frames[bounded(recent.first + i, FRAME_ROOM)];

		walk_push(w, WITH_FLAGS(frame.kind, (u32)frame.flags), frame.id, frame.position);
	}
	return 0;
}

static ALWAYS_INLINE void remember_frame(struct walk *w)
{
	const struct v8_state *state = v8_state(w);
	u32 count = w->frame_count - state->count_before;
	/* A copy of the interpreter is not known by its address. */
	bool has_offset = state->kind != V8_INTERPRETER || state->is_embedded;

	if (state->recent_key && has_offset && !state->return_slot && !state->live_bytecode &&
	    count <= MAX_REPEATED_FUNCTIONS)
		*recent_frame(w) =
			(struct v8_recent_frame){ state->recent_key, state->count_before, count };
}

/* Failing a return address, the frame's function is all that is known. */
static ALWAYS_INLINE void locate_without_frame(struct walk *w)
{
	struct v8_state *state = v8_state(w);

	v8_find_return(w);
	if (state->return_slot) {
		state->has_functions =
			state->kind == V8_OPTIMIZED && w->stack.registers.interrupted;
	} else if (state->frames_function) {
		/* By the time of a late walk, another function may be where this one was. */
		state->kind = V8_ANYWHERE;
		state->has_functions = true;
		v8_read_shared(w, ENV_IN_KERNEL ? v8_shared_of(w, state->frames_function) : 0);
	}
}

/* What the located frame has besides its functions, which are its callers. */
static ALWAYS_INLINE void begin_frame(struct walk *w)
{
	struct v8_state *state = v8_state(w);

	state->count_before = w->frame_count;
	if (state->builtin)
		walk_push(w, RAW_NATIVE, w->runtime.place.file, state->builtin);
	if (state->mark)
		walk_push(w, RAW_LANGUAGE, v8_mark_symbol(w, state->mark), 0);
	if (!state->has_functions)
		return;

	u64 identity = state->shared_identity;
	u64 place = state->kind == V8_BUILTIN || state->kind == V8_ANYWHERE ? 0 : state->offset;

	if (state->kind == V8_OPTIMIZED)
		identity = hash_mix(w->epoch ^ state->code_data,
				    v8_element(w, state->code_data, v8_layout(w)->deopt_id));
	state->frame_identity =
		hash_mix(identity, place << 32 | state->kind << 1 | state->is_return);
}

/* The cache has the symbol, and then the next inlining above the line. */
static ALWAYS_INLINE void push_function(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u64 key = hash_mix(state->frame_identity, state->inlining);

	if (!cache_find(w, key)) {
		u64 inlining = v8_find_position(w);
		u64 symbol = v8_function_symbol(w);

		w->cached[1] = inlining << 32 | (symbol ? v8_line_at(w, state->position) : 0);
		w->cached[0] = symbol;
		if (symbol && !state->needs_host)
			cache_store(w, key);
	}
	state->inlining = w->cached[1] >> 32;

	bool is_compiled = state->kind == V8_BASELINE || state->kind == V8_OPTIMIZED;
	u32 flags = state->inlining ? RAW_INLINED : is_compiled ? RAW_JIT : 0;

	walk_push(w, WITH_FLAGS(RAW_LANGUAGE, flags), w->cached[0], w->cached[1]);
}

static ALWAYS_INLINE int move_to_caller(struct walk *w, u64 return_slot)
{
	u64 sp = w->stack.registers.general[REGISTER_SP], fp = v8_frame_pointer(w);

	w->fault = false;
	v8_note_interpreter_registers(w);
	if (return_slot) {
		v8_state(w)->guessed_sp = v8_state(w)->is_at_edge ? 0 : return_slot + 8;
		return v8_return(w, v8_return_address(w, return_slot), return_slot + 8);
	}
	if (fp < sp)
		return native_end(w, END_NO_UNWIND_INFO);

	u64 pc = v8_frame_slot(w, V8_FRAME_RETURN), callers = v8_frame_slot(w, 0);

	if (!w->fault)
		v8_set_frame_pointer(w, callers);
	return v8_return(w, pc, fp + V8_FRAME_END);
}

WALKER int v8_step_generated(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	struct v8_state *state = v8_state(w);
	const struct registers *registers = &w->stack.registers;

	if (!state->started)
		start(w);
	if (!state->inlining) {
		state->is_guess = registers->general[REGISTER_SP] == state->guessed_sp;
		state->is_return = !registers->interrupted && !state->is_guess;
		state->recent_key = recent_key(w);
		if (state->recent_key && recent_frame(w)->key == state->recent_key) {
			v8_repeat_frame(w);
			return move_to_caller(w, 0);
		}
		if (!v8_locate(w))
			return NOT_GENERATED;
		if (state->lacks_frame)
			locate_without_frame(w);
		begin_frame(w);
	}
	if (state->has_functions)
		push_function(w);
	if (ENV_IN_KERNEL && state->needs_host) {

		w->frame_count = state->count_before;
		walk_find_mapping(w, code_address(registers));
		return native_finish_later(w, w->mapping.file);
	}
	state->needs_host = false;
	if (state->inlining)
		return STEP_ON;
	remember_frame(w);
	return move_to_caller(w, state->return_slot);
}
