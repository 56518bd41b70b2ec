/*
 * V8 keeps offsets in a script's source, and finds its lines only when it is asked for one. So the
 * newlines are counted here, and the count at each page of the source is kept for later walks.
 */
#include "walk/v8/v8.h"

enum {
	MAX_SOURCE_BYTES = 1 << 26,
	BLOCK_WORDS = V8_BLOCK_BYTES / 8,
};

#define EACH_BYTE 0x0101010101010101ULL
#define EACH_PAIR 0x0001000100010001ULL

/* In the first block, whose characters are that wide. It tests a word at a time. */
WALKER u32 v8_count_newlines(struct walk *w, u32 width)
{
	if (!w)
		return 0;

	u64 ones = opaque(width == 1 ? EACH_BYTE : EACH_PAIR), top = opaque(8 * width - 1);
	u64 newlines = ones * '\n', low_bits = ~(ones << top), sums = 0;

	for (u32 i = 0; i < BLOCK_WORDS; i++) {
		u64 difference = v8_state(w)->blocks[0][i] ^ newlines;

		sums += ~(((difference & low_bits) + low_bits) | difference | low_bits) >> top;
	}
	sums = (sums & EACH_PAIR * 0xff) + (sums >> 8 & EACH_PAIR * 0xff);
	return sums * EACH_PAIR >> 48;
}

/* Moves the cursor back to a page whose count is known, or to the start. */
static ALWAYS_INLINE int find_counted_page(struct walk *w)
{
	struct v8_state *state = v8_state(w);

	if (state->cursor <= state->characters) {
		state->cursor = state->characters;
		return STEP_DONE;
	}
	if (!cache_find(w, hash_mix(state->key, state->cursor))) {
		state->cursor -= PAGE_BYTES;
		return STEP_ON;
	}
	state->value = w->cached[0];
	return STEP_DONE;
}

DEFINE_LOOP(find_last_count, find_counted_page)

static ALWAYS_INLINE int count_block(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u64 bytes = V8_BLOCK_BYTES - state->cursor % V8_BLOCK_BYTES;

	if (state->cursor >= state->end || !state->budget)
		return STEP_DONE;
	bytes = bytes < state->end - state->cursor ? bytes : state->end - state->cursor;
	if (bytes < V8_BLOCK_BYTES)
		__builtin_memset(state->blocks[0], 0, V8_BLOCK_BYTES);
	if (!env_read(w, state->blocks[0], bounded(bytes - 1, V8_BLOCK_BYTES) + 1, state->cursor))
		return STEP_DONE;
	state->budget -= ENV_IN_KERNEL;
	state->cursor += bytes;
	state->value += v8_count_newlines(w, state->width);
	if (state->cursor % PAGE_BYTES == 0) {
		w->cached[0] = state->value;
		cache_store(w, hash_mix(state->key, state->cursor));
	}
	return STEP_ON;
}

DEFINE_LOOP(count_blocks, count_block)

/* Node.js has its own scripts there, in pages that it never touches and BPF cannot bring in. */
static ALWAYS_INLINE bool is_in_own_file(struct walk *w)
{
	return (v8_state(w)->type & V8_REPRESENTATION_MASK) == V8_EXTERNAL &&
	       walk_find_mapping(w, v8_state(w)->characters) &&
	       w->mapping.file == w->runtime.place.file;
}

WALKER u32 v8_line_at(struct walk *w, u32 position)
{
	if (!w || !position)
		return 0;

	struct v8_state *state = v8_state(w);

	state->source_offset = 0;
	if (!state->has_script ||
	    !v8_find_characters(w, v8_field(w, state->script, V8_SCRIPT_SOURCE)) ||
	    position - 1 > state->length || (u64)position * state->width > MAX_SOURCE_BYTES)
		return 0;
	if (is_in_own_file(w)) {
		state->source_offset = mapping_offset(&w->mapping, state->characters);
		return position;
	}
	state->key =
		hash_mix(hash_mix(w->epoch, state->characters), state->script_id ^ state->length);
	state->end = state->characters + (u64)(position - 1) * state->width;
	state->cursor = state->end & -(u64)PAGE_BYTES;
	state->value = 0;
	find_last_count(w, MAX_SOURCE_BYTES / PAGE_BYTES + 2);
	state->block_addresses[0] = NO_PAGE;
	count_blocks(w, MAX_SOURCE_BYTES / V8_BLOCK_BYTES + 2);
	if (state->cursor == state->end)
		return 1 + state->value +
		       v8_integer(v8_field(w, state->script, V8_SCRIPT_LINE_OFFSET));
	state->needs_host |= ENV_IN_KERNEL;
	return 0;
}
