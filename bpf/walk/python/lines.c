/* From an instruction to its line. Every kind of table is a list of differences. */
#include "walk/python/python.h"

enum {
	/* 3.10: the difference that stands for no line. */
	RANGE_WITHOUT_LINE = -128,

	/* From 3.11, only an entry's first byte has its top bit set: a kind and a length. */
	ENTRY_START = 0x80,
	ENTRY_KIND_SHIFT = 3,
	ENTRY_KIND_MASK = 15,
	ENTRY_LENGTH_MASK = 7,
	INSTRUCTION_BYTES = 2,
	/* _PyCodeLocationInfoKind. The first three add 0, 1 or 2; the others a number. */
	KIND_ONE_LINE = 10,
	KIND_NO_COLUMNS = 13,
	KIND_LONG = 14,
	NUMBER_BITS = 6,
	NUMBER_GOES_ON = 1 << NUMBER_BITS,
	MAX_NUMBER_BYTES = 6,
};

/* The table's next eight bytes, with zeros after its end. */
static inline u64 peek(struct walk *w)
{
	const struct python_state *state = python_state(w);
	u64 skipped = state->table % 8, left = state->table_end - state->table;
	u64 word = window_u64(w, PYTHON_TABLE_WINDOW, state->table - skipped) >> 8 * skipped;

	if (skipped && left > 8 - skipped)
		word |= window_u64(w, PYTHON_TABLE_WINDOW, state->table - skipped + 8)
			<< (64 - 8 * skipped);
	return left < 8 ? word & ((1ULL << 8 * left) - 1) : word;
}

/* The lowest bit is the sign. */
static inline s32 signed_number(u64 bytes)
{
	u64 number = 0;

	for (u32 i = 0; i < MAX_NUMBER_BYTES; i++, bytes >>= 8) {
		number |= (bytes & (NUMBER_GOES_ON - 1)) << NUMBER_BITS * i;
		if (!(bytes & NUMBER_GOES_ON))
			break;
	}
	return (s32)(number & 1 ? -(number >> 1) : number >> 1);
}

/* From 1 to 8. */
static inline u64 distance_to_next_entry(u64 bytes)
{
	const u64 ones = 0x0101010101010101;
	u64 starts = bytes >> 8 & ones * ENTRY_START;
	/* One bit for each byte before the first start, which the product adds up. */
	u64 before = ((starts & -starts) - 1) >> 7 & ones >> 8;

	return 1 + (before * ones >> 56);
}

static inline void read_location(struct python_state *state, u64 bytes)
{
	u32 kind = bytes >> ENTRY_KIND_SHIFT & ENTRY_KIND_MASK;

	state->table += distance_to_next_entry(bytes);
	if (!(bytes & ENTRY_START))
		return;
	state->reached += (s64)((bytes & ENTRY_LENGTH_MASK) + 1) * INSTRUCTION_BYTES;
	if (kind == KIND_NO_COLUMNS || kind == KIND_LONG)
		state->line += signed_number(bytes >> 8);
	else if (kind >= KIND_ONE_LINE && kind < KIND_NO_COLUMNS)
		state->line += kind - KIND_ONE_LINE;
}

/* 3.9's difference applies after its instructions, and 3.10's to them. */
static inline void read_pair(struct python_state *state, u64 bytes, bool is_range)
{
	s8 difference = (s8)(bytes >> 8);

	state->table += 2;
	state->reached += (u8)bytes;
	if (is_range ? difference != RANGE_WITHOUT_LINE : state->reached <= state->frame.offset)
		state->line += difference;
}

static ALWAYS_INLINE int line_step(struct walk *w)
{
	struct python_state *state = python_state(w);
	u32 format = python_layout(w)->traits.lines;

	if (state->table >= state->table_end || state->reached > state->frame.offset || w->fault)
		return STEP_DONE;
	if (format == PYTHON_LOCATIONS)
		read_location(state, peek(w));
	else
		read_pair(state, peek(w), format == PYTHON_LINE_RANGES);
	return STEP_ON;
}

DEFINE_LOOP(repeat_line_step, line_step)

/* An instruction that the compiler gave no line has that of the one before it. */
WALKER int python_frame_line(struct walk *w)
{
	if (!w || !python_open_bytes(w, python_state(w)->code.lines))
		return PYTHON_LINE_NOT_READ;

	struct python_state *state = python_state(w);
	bool is_cut = state->data.bytes > PYTHON_MAX_TABLE_BYTES;
	u32 bytes = is_cut ? PYTHON_MAX_TABLE_BYTES : state->data.bytes;

	if (bytes > state->table_budget)
		return PYTHON_LINE_NOT_READ;
	w->fault = false;
	state->table = state->data.address;
	state->table_end = state->table + bytes;
	state->reached = 0;
	state->line = state->code.first_line;
	repeat_line_step(w, bytes);
	state->table_budget -=
		state->table < state->table_end ? state->table - state->data.address : bytes;
	if (w->fault)
		return PYTHON_LINE_NOT_READ;
	/* Only 3.9's table ends before the code does. */
	if (state->reached <= state->frame.offset &&
	    (is_cut || python_layout(w)->traits.lines != PYTHON_LINE_STEPS))
		return 0;
	return (s32)state->line > 0 ? (s32)state->line : 0;
}
