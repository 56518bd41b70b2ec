/*
 * Maglev's code may have no table of positions. But each of its calls has a translation: a row of
 * operations that tell the deoptimiser how to rebuild the interpreter's frames, outermost first.
 */
#include "walk/v8/v8.h"

enum {
	/* The table of safepoints follows the instructions. */
	SAFEPOINT_COUNT = 4,
	SAFEPOINT_SIZES = 8,
	FIRST_SAFEPOINT = 16,
	/* Three bits each, above the one that says whether there are exits. */
	REGISTERS_SIZE_SHIFT = 1,
	PC_SIZE_SHIFT = 4,
	EXIT_SIZE_SHIFT = 7,
	MAX_SAFEPOINTS = 1 << 14,

	/* In DeoptimizationData, and in one of its exits. */
	TRANSLATIONS = 0,
	EXIT_TRANSLATION = 1,

	/* The first operations begin a function's frame, with a bytecode offset and a literal. */
	FUNCTION_OPERATIONS = 4,
	MAX_OPERATIONS = 1 << 14,
	MAX_FUNCTIONS = 256,
};

static ALWAYS_INLINE u32 size_at(u64 sizes, u32 shift)
{
	return sizes >> shift & 7;
}

/* An entry has a return address, and one more than its exit and than that exit's address. */
static ALWAYS_INLINE int next_safepoint(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u64 entry = state->cursor;
	u32 pc_bytes = size_at(state->value, PC_SIZE_SHIFT);
	u32 exit_bytes = size_at(state->value, EXIT_SIZE_SHIFT);

	state->cursor +=
		2 * pc_bytes + exit_bytes + 1 + size_at(state->value, REGISTERS_SIZE_SHIFT);
	if (read_unsigned(w, entry, pc_bytes) != state->wanted &&
	    !(state->is_return &&
	      read_unsigned(w, entry + pc_bytes + exit_bytes, pc_bytes) == state->wanted + 1))
		return w->fault ? STEP_DONE : STEP_ON;
	state->found = read_unsigned(w, entry + pc_bytes, exit_bytes);
	return STEP_DONE;
}

DEFINE_LOOP(search_safepoints, next_safepoint)

WALKER u32 v8_exit_of_call(struct walk *w)
{
	if (!w)
		return 0;

	struct v8_state *state = v8_state(w);
	u32 count = read_u32(w, state->code_end + SAFEPOINT_COUNT);

	state->value = read_u32(w, state->code_end + SAFEPOINT_SIZES);
	state->cursor = state->code_end + FIRST_SAFEPOINT;
	state->wanted = state->offset + 1;
	state->found = 0;
	if (state->value & 1 && count <= MAX_SAFEPOINTS)
		search_safepoints(w, count);
	return w->fault ? 0 : state->found;
}

/* Reads the operands of an operation from a stream, and keeps them. */
static ALWAYS_INLINE void read_operands(struct walk *w, u64 *stream, u32 operation)
{
	struct v8_state *state = v8_state(w);
	u32 count = v8_layout(w)->operand_counts[bounded(operation, V8_MAX_OPERATIONS)];

	state->cursor = *stream;
	for (u32 i = 0; i < V8_MAX_OPERANDS && i < count; i++)
		state->operands[i] = v8_next_number(w);
	*stream = state->cursor;
}

/* The sign is in the lowest bit. */
static ALWAYS_INLINE s32 signed_operand(const struct v8_state *state, u32 index)
{
	s32 magnitude = state->operands[index] >> 1;

	return state->operands[index] & 1 ? -magnitude : magnitude;
}

/*
 * A translation may say that its next operations are those in the same places of an earlier one,
 * its basis. So the two are read in step. `wanted` counts down the frames of functions.
 */
static ALWAYS_INLINE int next_operation(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u32 operations = v8_layout(w)->operation_count, operation = 0;

	if (!state->repeats) {
		operation = v8_block_byte(w, 0, state->at++);
		state->repeats = operation >= operations ? operation - operations : 0;
		/* The last has the count as its operand. */
		if (operation == operations - 1) {
			read_operands(w, &state->at, operation);
			state->repeats = state->operands[0];
		}
	}
	if (state->basis) {
		u32 earlier = v8_block_byte(w, 0, state->basis++);

		read_operands(w, &state->basis, earlier);
		operation = state->repeats ? earlier : operation;
	}
	if (state->repeats)
		state->repeats--;
	else
		read_operands(w, &state->at, operation);
	state->wanted -= operation < FUNCTION_OPERATIONS;
	return state->wanted && !w->fault ? STEP_ON : STEP_DONE;
}

DEFINE_LOOP(read_operations, next_operation)

WALKER u32 v8_translate(struct walk *w, u32 exit)
{
	if (!w)
		return 0;

	struct v8_state *state = v8_state(w);
	u64 start = v8_element(w, state->code_data, TRANSLATIONS) - V8_TAG + V8_ARRAY_DATA +
		    (u32)v8_exit_field(w, exit - 1, EXIT_TRANSLATION);

	/* It begins with how far back its basis is, and how many frames and functions it has. */
	u32 beginning = v8_block_byte(w, 0, start);

	state->at = start + 1;
	read_operands(w, &state->at, beginning);

	u32 distance = state->operands[0],
	    number = state->inlining ?: (u32)signed_operand(state, 2);

	state->basis = distance ? start - distance + 1 : 0;
	if (distance)
		read_operands(w, &state->basis, beginning);
	state->repeats = 0;
	state->wanted = number;
	if (number - 1 < MAX_FUNCTIONS)
		read_operations(w, MAX_OPERATIONS);
	state->bytecode_offset = signed_operand(state, 0);
	v8_read_shared(w, number && !state->wanted && !w->fault
				  ? v8_literal(w, signed_operand(state, 1))
				  : 0);
	return number - 1;
}
