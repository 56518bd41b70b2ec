/*
 * Which code is running, and whether the frame at the frame pointer is its own. Many builtins make
 * no frame, and all code is without one as it begins and ends. The frame is then its caller's, and
 * the arch folder looks for the return address.
 */
#include "walk/v8/v8.h"

enum {
	FRAME_TYPES = 64,
	NO_MARKER = ~0U,
};

static ALWAYS_INLINE bool frame_reaches(const struct walk *w, s32 slot)
{
	return w->stack.registers.general[REGISTER_SP] <= v8_frame_pointer(w) + slot;
}

/* A frame that is no function's has its type in place of a context. A pattern's may have none. */
static ALWAYS_INLINE u32 marker_in(u64 word)
{
	return word & V8_TAG ? NO_MARKER : word >> 1 < FRAME_TYPES ? word >> 1 : 0;
}

static ALWAYS_INLINE bool is_wasm(const struct walk *w, u32 marker)
{
	return marker != NO_MARKER && v8_layout(w)->wasm_frames >> marker & 1;
}

/* Whether the state's code was made for the function. */
static ALWAYS_INLINE int v8_runs_function(struct walk *w, u64 function)
{
	const struct v8_state *state = v8_state(w);

	/* In a walk that was finished late, the function may have moved since. */
	if (!v8_is_function(w, function))
		return state->kind == V8_OPTIMIZED && state->is_return;

	u64 shared = v8_expect(w, v8_shared_of(w, function), v8_layout(w)->types.shared);

	if (state->kind == V8_OPTIMIZED)
		return shared && shared == v8_optimized_function(w);

	u64 running = state->kind == V8_BASELINE ? state->code_data
		      : frame_reaches(w, V8_FRAME_BYTECODE_OFFSET)
			      ? v8_frame_slot(w, V8_FRAME_BYTECODE)
			      : 0;

	running = v8_bytecode_in(w, running);
	return running && running == v8_bytecode_in(w, v8_field(w, shared, V8_SHARED_DATA));
}

/* The frame is that of a function, and the code is of a kind that runs one. */
static ALWAYS_INLINE bool owns_frame(struct walk *w, u64 function)
{
	const struct v8_state *state = v8_state(w);

	if (state->is_return && ENV_IN_KERNEL)
		return true;
	/* It may have been called by itself. Only optimised frames have words that are stale. */
	if (!state->is_return && state->kind != V8_OPTIMIZED && v8_return_is_on_top(w))
		return false;
	return v8_runs_function(w, function);
}

static ALWAYS_INLINE void take_bytecode_offset(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u64 bytecode = v8_frame_slot(w, V8_FRAME_BYTECODE);
	u32 first = v8_layout(w)->at.bytecode_data - V8_TAG;

	state->offset = v8_integer(v8_frame_slot(w, V8_FRAME_BYTECODE_OFFSET)) - first;
	if (bytecode == state->live_bytecode &&
	    state->live_offset - first < (u32)v8_integer(v8_field(w, bytecode, V8_ARRAY_LENGTH)))
		state->offset = state->live_offset - first;
}

static ALWAYS_INLINE void disown_frame(struct walk *w, u64 function)
{
	v8_state(w)->lacks_frame = true;
	v8_state(w)->frames_function = function;
}

static ALWAYS_INLINE void locate_in_function(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u64 function = v8_frame_slot(w, V8_FRAME_FUNCTION);

	if (state->kind == V8_BUILTIN) {
		if (!v8_read_shared(w, v8_shared_of(w, function)))
			return;
		state->has_functions = !state->has_script;
	} else {
		state->has_functions = owns_frame(w, function);
	}
	if (!state->has_functions) {
		/* A few builtins have a context in their frame, and no function. */
		if (state->kind != V8_BUILTIN || v8_is_function(w, function))
			disown_frame(w, function);
		return;
	}
	if (state->kind == V8_INTERPRETER)
		take_bytecode_offset(w);
	if (state->kind == V8_INTERPRETER || state->kind == V8_BASELINE)
		v8_read_shared(w, v8_shared_of(w, function));
}

static ALWAYS_INLINE void locate_in_stub(struct walk *w, u32 marker)
{
	struct v8_state *state = v8_state(w);

	if (state->kind == V8_BASELINE || state->kind == V8_OPTIMIZED) {
		disown_frame(w, 0);
	} else if (is_wasm(w, marker)) {
		state->mark = V8_SYMBOL_WASM;
	} else if (marker == v8_layout(w)->builtin_exit_frame) {
		u64 function = v8_frame_slot(w, V8_EXIT_FRAME_FUNCTION);

		state->kind = V8_BUILTIN;
		state->has_functions =
			v8_read_shared(w, v8_shared_of(w, function)) && !state->has_script;
	}
}

/* Sets the state's kind, and its builtin or its Code. */
static ALWAYS_INLINE void identify_code(struct walk *w, u32 marker)
{
	struct v8_state *state = v8_state(w);
	u64 address = code_address(&w->stack.registers);
	u32 builtin = v8_builtin_offset(w, address);

	state->is_embedded = builtin != V8_NOT_A_BUILTIN;
	if (state->is_embedded) {
		state->kind = v8_is_interpreter(w, builtin) ? V8_INTERPRETER : V8_BUILTIN;
		if (state->kind == V8_BUILTIN || w->stack.registers.interrupted)
			state->builtin = w->runtime.raw.embedded_offset + builtin;
	} else {
		/* It has no header to be found. */
		state->kind = is_wasm(w, marker) ? V8_WASM : v8_find_code(w, address);
	}
}

WALKER int v8_locate(struct walk *w)
{
	if (!w)
		return false;

	v8_skip_unwritten_words(w);

	struct v8_state *state = v8_state(w);
	bool has_marker = frame_reaches(w, V8_FRAME_MARKER);
	/* One that has none yet goes by its caller's. */
	u32 marker = marker_in(window_u64(
		w, 0, (has_marker ? v8_frame_pointer(w) : v8_frame_slot(w, 0)) + V8_FRAME_MARKER));

	w->fault = false;
	state->builtin = state->lacks_frame = state->mark = state->has_functions =
		state->return_slot = 0;
	identify_code(w, marker);
	if (state->kind == V8_FOREIGN && !state->is_guess &&
	    !(marker == NO_MARKER && v8_is_function(w, v8_frame_slot(w, V8_FRAME_FUNCTION))))
		return false;
	if (state->kind == V8_REGEXP || state->kind == V8_WASM)
		state->mark = state->kind == V8_WASM ? V8_SYMBOL_WASM : V8_SYMBOL_REGEXP;
	if (v8_may_be_at_edge(w))
		state->return_slot = v8_frame_edge(w);
	state->is_at_edge = state->return_slot != 0;
	if (state->kind == V8_FOREIGN || (state->is_guess && state->mark)) {
		state->mark = 0;
		disown_frame(w, marker == NO_MARKER ? v8_frame_slot(w, V8_FRAME_FUNCTION) : 0);
	} else if (state->mark) {
		return true;
	} else if (state->return_slot || !frame_reaches(w, V8_FRAME_FUNCTION)) {
		state->has_functions = state->kind == V8_OPTIMIZED;
	} else if (marker == NO_MARKER) {
		locate_in_function(w);
	} else {
		locate_in_stub(w, marker);
	}
	return true;
}
