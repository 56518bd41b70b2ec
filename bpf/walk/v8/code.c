/*
 * From an address to its code. A function knows only its newest code, which a frame need not be
 * running, so the header is looked for in the bytes before the address. Whatever takes the place
 * of freed code overwrites that header, so a place that was found once needs only to be read again.
 */
#include "walk/v8/v8.h"

enum {
	MAX_CODE_BYTES = 1 << 21,
};

/* The collector may have copied the instructions, and told only the Code or only the stack. */
static ALWAYS_INLINE bool is_start_of_code(struct walk *w, u64 start, u64 map)
{
	u64 header_bytes = v8_layout(w)->code_header_bytes, forwarded = 0;
	u64 named = v8_header_field(w, v8_layout(w)->at.code_start);

	return named == start || named == map + header_bytes ||
	       (env_read(w, &forwarded, sizeof(forwarded), named - header_bytes) &&
		forwarded + header_bytes == start);
}

/* True if code starts there. The state then has its fields, and `found` if it holds `wanted`. */
static ALWAYS_INLINE int v8_try_code(struct walk *w, u64 start, u64 map, u64 wrapped)
{
	const struct v8_layout *layout = v8_layout(w);
	struct v8_state *state = v8_state(w);
	u64 code = layout->at.code_start ? wrapped : start - layout->code_header_bytes + V8_TAG;
	u32 last = layout->at.code_bytes > layout->at.code_flags ? layout->at.code_bytes
								 : layout->at.code_flags;

	if (!v8_read_header(w, code, last) ||
	    !(layout->at.code_start ? is_start_of_code(w, start, map)
				    : v8_expect(w, code, layout->types.code) != 0))
		return false;
	state->code_start = start;
	state->code_data = v8_header_field(w, layout->at.code_data);
	state->code_positions = v8_header_field(w, layout->at.code_positions);
	state->code_kind = v8_header_field(w, layout->at.code_flags) & V8_CODE_KIND_MASK;
	state->code_end = start + (u32)v8_header_field(w, layout->at.code_bytes);
	state->found = state->wanted - start < state->code_end - start;
	return true;
}

/* A pointer with its tag. Few instructions pass for one. */
static ALWAYS_INLINE bool may_be_object(u64 word)
{
	return word % 8 == V8_TAG && word > PAGE_BYTES && !(word >> USER_ADDRESS_BITS);
}

static ALWAYS_INLINE int try_earlier_start(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u64 start = state->cursor, header = start - v8_layout(w)->code_header_bytes;

	state->cursor -= V8_CODE_ALIGNMENT;
	if (header < w->mapping.start)
		return STEP_DONE;

	u64 map = v8_block_word(w, 0, header), wrapped = v8_block_word(w, 0, header + V8_WRAPPED);

	return w->fault || (may_be_object(wrapped) && v8_try_code(w, start, map, wrapped))
		       ? STEP_DONE
		       : STEP_ON;
}

DEFINE_LOOP(search_for_header, try_earlier_start)

static ALWAYS_INLINE bool find_header(struct walk *w, u64 address)
{
	struct v8_state *state = v8_state(w);
	u64 key = hash_mix(w->epoch ^ RUNTIME_V8, address / V8_CODE_ALIGNMENT);

	state->wanted = address;
	state->found = false;
	if (cache_find(w, key) &&
	    v8_read_header(w, w->cached[0] - v8_layout(w)->code_header_bytes + V8_TAG, V8_WRAPPED))
		v8_try_code(w, w->cached[0], state->header[0], v8_header_field(w, V8_WRAPPED));
	if (state->found)
		return true;
	state->cursor = address & -(u64)V8_CODE_ALIGNMENT;
	search_for_header(w, MAX_CODE_BYTES / V8_CODE_ALIGNMENT);
	w->cached[0] = state->code_start;
	if (state->found)
		cache_store(w, key);
	return state->found;
}

WALKER int v8_find_code(struct walk *w, u64 address)
{
	if (!w || !find_header(w, address))
		return V8_FOREIGN;

	const struct v8_layout *layout = v8_layout(w);
	struct v8_state *state = v8_state(w);

	state->offset = address - state->code_start;
	if (state->code_kind > layout->baseline_kind)
		return V8_OPTIMIZED;
	if (state->code_kind == layout->baseline_kind)
		return V8_BASELINE;
	/* Of the rest, only a copy of the interpreter has the frame of a function. */
	return state->code_kind == layout->regexp_kind ? V8_REGEXP : V8_INTERPRETER;
}

WALKER u64 v8_optimized_function(struct walk *w)
{
	if (!w)
		return 0;

	const struct v8_layout *layout = v8_layout(w);
	u64 shared = v8_follow(w, v8_element(w, v8_state(w)->code_data, layout->deopt_shared));

	return v8_state(w)->type == layout->types.shared
		       ? shared
		       : v8_expect(w, v8_field(w, shared, V8_WRAPPED), layout->types.shared);
}
