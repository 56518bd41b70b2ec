/* From an offset in code to a place in the source, and to the functions that were inlined there. */
#include "walk/v8/v8.h"

enum {
	MAX_ENTRIES = 1 << 17,

	/* A SourcePosition holds one more than each of these. */
	SCRIPT_OFFSET_SHIFT = 1,
	SCRIPT_OFFSET_BITS = 30,
	INLINING_SHIFT = 31,
	INLINING_BITS = 16,

	/* An InliningPosition: that of the call, and then the callee's index among the literals. */
	INLINING_WORDS = 2,
	NOT_A_LITERAL = -1,

	EXIT_PC = 2,
	/* Among the kinds of code. */
	MAGLEV_AFTER_BASELINE = 1,
	TURBOFAN_AFTER_BASELINE = 2,

	/* The prefixes of bytecodes that have wider operands. */
	WIDE = 0,
	EXTRA_WIDE = 1,
};

static ALWAYS_INLINE s64 next_signed(struct walk *w)
{
	u64 zigzag = v8_next_number(w);

	return zigzag >> 1 ^ -(zigzag & 1);
}

/* Puts the cursor at the start of a ByteArray. */
static ALWAYS_INLINE bool open_table(struct walk *w, u64 table)
{
	struct v8_state *state = v8_state(w);

	table = v8_expect(w, table, v8_layout(w)->types.byte_array);
	state->cursor = table - V8_TAG + V8_ARRAY_DATA;
	state->end = state->cursor + (u32)v8_integer(v8_field(w, table, V8_ARRAY_LENGTH));
	return table;
}

/* Each entry adds to the offset in the code and to the position. */
static ALWAYS_INLINE int next_position(struct walk *w)
{
	struct v8_state *state = v8_state(w);

	if (state->cursor >= state->end || w->fault)
		return STEP_DONE;
	state->at += v8_next_number(w) >> (v8_layout(w)->position_flag_bits & 7);
	if ((s64)state->at > (s64)state->wanted)
		return STEP_DONE;
	state->value += next_signed(w);
	return STEP_ON;
}

DEFINE_LOOP(read_positions, next_position)

/* The last SourcePosition at or before the offset, or 0. */
static ALWAYS_INLINE u64 v8_position_in(struct walk *w, u64 table, s32 offset)
{
	if (!open_table(w, table))
		return 0;

	struct v8_state *state = v8_state(w);

	/* The entry of a function comes before its first bytecode. */
	state->at = -1;
	state->wanted = offset;
	state->value = 0;
	read_positions(w, MAX_ENTRIES);
	return w->fault ? 0 : state->value;
}

static ALWAYS_INLINE u32 bytecode_size(struct walk *w, u64 address)
{
	u8 code = v8_block_byte(w, 1, address);
	u32 scale = code == WIDE ? 2 : code == EXTRA_WIDE ? 4 : 1;
	u32 prefix = scale > 1;
	u8 sizes = v8_layout(w)->bytecode_sizes[v8_block_byte(w, 1, address + prefix)];

	return prefix + sizes % (1 << V8_BYTECODE_SIZE_BITS) +
	       (scale - 1) * (sizes >> V8_BYTECODE_SIZE_BITS);
}

/* The table has the length of the prologue, and then that of each bytecode's instructions. */
static ALWAYS_INLINE int next_bytecode(struct walk *w)
{
	struct v8_state *state = v8_state(w);

	if (state->cursor >= state->end || w->fault)
		return STEP_DONE;
	state->at += v8_next_number(w);
	if (state->at > state->wanted)
		return STEP_DONE;
	state->value = state->found;
	state->found += bytecode_size(w, state->found);
	return STEP_ON;
}

DEFINE_LOOP(read_bytecodes, next_bytecode)

/* The offset of the bytecode that the state's baseline code is in; -1 in its prologue. */
static ALWAYS_INLINE int v8_baseline_offset(struct walk *w, u64 bytecode)
{
	if (!open_table(w, v8_state(w)->code_positions))
		return -1;

	struct v8_state *state = v8_state(w);
	u64 first = bytecode - V8_TAG + v8_layout(w)->at.bytecode_data;

	state->at = 0;
	state->wanted = state->offset;
	state->found = first;
	state->value = first - 1;
	read_bytecodes(w, MAX_ENTRIES);
	return state->value - first;
}

static ALWAYS_INLINE u64 position_in_bytecode(struct walk *w, s32 offset)
{
	struct v8_state *state = v8_state(w);
	u64 bytecode = v8_bytecode_in(w, v8_field(w, state->shared, V8_SHARED_DATA));

	if (!bytecode)
		return 0;

	if (state->kind == V8_BASELINE)
		offset = v8_baseline_offset(w, bytecode);

	return v8_position_in(w, v8_field(w, bytecode, v8_layout(w)->at.bytecode_positions),
			      offset);
}

/*
 * When code is thrown away, its frames are made to return to calls of the deoptimiser at its end.
 * TurboFan keeps where each would have returned.
 */
static ALWAYS_INLINE u64 position_in_code(struct walk *w)
{
	const struct v8_layout *layout = v8_layout(w);
	struct v8_state *state = v8_state(w);
	u32 exits = v8_integer(
		v8_element(w, state->code_data, layout->deopt_inlinings + V8_EXITS_START));
	u32 offset = state->offset, pc = offset + state->is_return;

	if (exits && pc >= exits) {
		if (!state->is_return ||
		    state->code_kind - layout->baseline_kind != TURBOFAN_AFTER_BASELINE)
			return 0;

		offset = v8_exit_field(w, (pc - exits) / V8_DEOPT_EXIT_BYTES, EXIT_PC) - 1;
	}
	return offset < exits || !exits ? v8_position_in(w, state->code_positions, offset) : 0;
}

static ALWAYS_INLINE u64 inlining_word(struct walk *w, u32 inlining, u32 word)
{
	return v8_element(w, v8_element(w, v8_state(w)->code_data, v8_layout(w)->deopt_inlinings),
			  (u64)(inlining - 1) * INLINING_WORDS + word);
}

static ALWAYS_INLINE u64 inlined_function(struct walk *w, u32 inlining)
{
	s32 literal = inlining ? (s32)inlining_word(w, inlining, 1) : NOT_A_LITERAL;

	return literal == NOT_A_LITERAL ? v8_optimized_function(w) : v8_literal(w, literal);
}

static ALWAYS_INLINE bool has_translations(struct walk *w)
{
	return v8_state(w)->kind == V8_OPTIMIZED && v8_layout(w)->operation_count &&
	       v8_state(w)->code_kind - v8_layout(w)->baseline_kind == MAGLEV_AFTER_BASELINE;
}

WALKER u32 v8_find_position(struct walk *w)
{
	if (!w)
		return 0;

	struct v8_state *state = v8_state(w);
	u64 position = 0;
	u32 inlining = 0;

	w->fault = false;
	u32 exit = has_translations(w) ? v8_exit_of_call(w) : 0;

	if (exit) {
		inlining = v8_translate(w, exit);
		position = position_in_bytecode(w, state->bytecode_offset);
	} else if (state->kind == V8_OPTIMIZED) {
		position = state->inlining ? inlining_word(w, state->inlining, 0)
					   : position_in_code(w);
		inlining = (position >> INLINING_SHIFT) % (1 << INLINING_BITS);
		v8_read_shared(w, inlined_function(w, inlining));
	} else if (state->kind == V8_INTERPRETER || state->kind == V8_BASELINE) {
		position = position_in_bytecode(w, state->offset);
	}
	state->position = (position >> SCRIPT_OFFSET_SHIFT) % (1 << SCRIPT_OFFSET_BITS);
	/* A caller is inlined before its callee, so no chain of them can loop. */
	if (state->inlining && inlining >= state->inlining)
		state->shared = 0;
	return state->shared ? inlining : 0;
}
