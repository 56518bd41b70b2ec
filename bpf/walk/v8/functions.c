/* A function's identity and its symbol, from its SharedFunctionInfo. */
#include "walk/v8/v8.h"

enum {
	/* function_literal_id follows the flags. A script's functions count from 0, its top level.
	 */
	LITERAL_ID = 4,
	NO_LITERAL = -1,
	/* Of a Name, with its length. */
	NAME_HASH = 8,

	/* Indices in a ScopeInfo. */
	SCOPE_FLAGS = 0,
	SCOPE_LOCAL_COUNT = 2,
	/* From this many on, the names of its variables are in one table. */
	MAX_INLINED_NAMES = 75,
	HAS_SAVED_CLASS = 1 << 10,
	HAS_FUNCTION_VARIABLE = 3 << 12,
	HAS_INFERRED_NAME = 1 << 14,
};

WALKER int v8_read_shared(struct walk *w, u64 shared)
{
	if (!w)
		return false;

	const struct v8_layout *layout = v8_layout(w);
	struct v8_state *state = v8_state(w);

	state->shared = state->shared_identity = state->has_script = 0;
	if (!v8_read_header(w, shared, layout->at.shared_flags + LITERAL_ID))
		return false;

	s32 literal = v8_header_field(w, layout->at.shared_flags + LITERAL_ID);
	u64 script = v8_header_field(w, layout->at.shared_script);

	state->shared = shared;
	state->shared_name = v8_header_field(w, layout->at.shared_name);
	state->has_script = literal != NO_LITERAL;
	state->is_top_level = !literal;
	if (state->has_script && script != state->script) {
		state->script = script;
		state->script_id = v8_field(w, script, V8_SCRIPT_ID);
	}

	u64 serial = state->has_script             ? state->script_id ^ (u32)literal
		     : state->shared_name & V8_TAG ? v8_field(w, state->shared_name, NAME_HASH)
						   : 0;

	/* Each worker counts by itself, so the address is part of it. */
	state->shared_identity = hash_mix(hash_mix(w->epoch, shared), serial);
	return true;
}

static ALWAYS_INLINE u64 scope_word(struct walk *w, u64 scope, u64 index)
{
	return v8_field(w, scope, 8 + 8 * index);
}

/* Adds the function's own name or else the inferred one, and gives the position of its start. */
static ALWAYS_INLINE u32 add_name_in_scope(struct walk *w, u64 scope)
{
	const struct v8_layout *layout = v8_layout(w);
	/* In one half of the word or the other. */
	u64 word = scope_word(w, scope, SCOPE_FLAGS), flags = opaque(word | word >> 32);
	u64 locals = (u32)v8_integer(scope_word(w, scope, SCOPE_LOCAL_COUNT));
	u64 at = layout->scope_variables + (locals < MAX_INLINED_NAMES ? locals : 1) + locals +
		 (flags & HAS_SAVED_CLASS) / HAS_SAVED_CLASS;
	bool is_named = false;

	if (flags & HAS_FUNCTION_VARIABLE) {
		is_named = v8_add_string(w, V8_NAME, scope_word(w, scope, at));
		at += 2;
	}
	if (flags & HAS_INFERRED_NAME) {
		if (!is_named)
			v8_add_string(w, V8_NAME, scope_word(w, scope, at));
		at++;
	}
	return v8_integer(scope_word(w, scope, layout->scope_start ?: at)) + 1;
}

static ALWAYS_INLINE bool describe_function(struct walk *w)
{
	const struct v8_layout *layout = v8_layout(w);
	struct v8_state *state = v8_state(w);
	u32 start = 1;

	if (!v8_expect(w, state->shared, layout->types.shared))
		return false;
	symbol_begin(w);
	if (!state->has_script) {
		v8_add_string(w, V8_NAME, state->shared_name);
		return true;
	}
	if (!v8_expect(w, state->script, layout->types.script) ||
	    !v8_expect(w, state->shared_name, layout->types.scope))
		return false;
	if (!state->is_top_level)
		start = add_name_in_scope(w, state->shared_name);
	v8_add_string(w, V8_FILE, v8_field(w, state->script, V8_SCRIPT_NAME));
	w->symbol.first_line = v8_line_at(w, start);
	w->symbol.native_offset = state->source_offset;
	w->symbol.flags = V8_SYMBOL_HAS_SCRIPT;
	if (state->source_offset && state->width > 1)
		w->symbol.flags |= V8_SYMBOL_WIDE_SOURCE;
	return true;
}

static ALWAYS_INLINE u64 keep_symbol(struct walk *w, u64 key)
{
	u64 symbol = w->cached[0] = symbol_finish(w);

	if (symbol)
		cache_store(w, key);
	return symbol;
}

WALKER u64 v8_function_symbol(struct walk *w)
{
	if (!w || !v8_state(w)->shared)
		return 0;
	if (cache_find(w, v8_state(w)->shared_identity))
		return w->cached[0];
	w->fault = false;
	if (!describe_function(w) || w->fault || v8_state(w)->needs_host)
		return 0;
	return keep_symbol(w, v8_state(w)->shared_identity);
}

WALKER u64 v8_mark_symbol(struct walk *w, u32 flags)
{
	if (!w)
		return 0;

	u64 key = hash_mix(w->runtime.place.file ^ RUNTIME_V8, ~(u64)flags);

	if (cache_find(w, key))
		return w->cached[0];
	symbol_begin(w);
	w->symbol.flags = flags;
	return keep_symbol(w, key);
}
