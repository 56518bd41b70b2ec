/* A string holds its characters, or points to them, or stands for one or two other strings. */
#include "walk/v8/v8.h"

enum {
	MAX_STRING_STEPS = 512,
	/* For one part, with the words that lead its pieces. Both parts fit in a symbol. */
	PART_ROOM = SYMBOL_PART_BYTES,
};

static ALWAYS_INLINE void begin_string(struct walk *w, u64 string)
{
	struct v8_state *state = v8_state(w);

	state->string = string;
	state->characters = state->skipped = state->length = 0;
}

/* One step from the state's string towards its first characters. It is done once they are set. */
static ALWAYS_INLINE int descend(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u64 string = v8_follow(w, state->string);
	u32 form = state->type & V8_REPRESENTATION_MASK;

	if (state->type >= V8_FIRST_NON_STRING ||
	    (form == V8_EXTERNAL && state->type & V8_UNCACHED) ||
	    !v8_read_header(w, string,
			    !form             ? V8_STRING_LENGTH
			    : form == V8_THIN ? V8_STRING_FIRST
					      : V8_STRING_SECOND))
		return STEP_DONE;

	u64 second = v8_header_field(w, V8_STRING_SECOND);

	state->string = v8_header_field(w, V8_STRING_FIRST);
	if (form == V8_CONS) {
		/* The last of too many are forgotten. */
		state->pending[bounded(state->depth++, V8_PENDING_STRINGS)] = second;
		state->floor += state->depth - state->floor > V8_PENDING_STRINGS;
		return STEP_ON;
	}
	state->length = state->length ?: v8_header_field(w, V8_STRING_LENGTH);
	if (form == V8_SLICED)
		state->skipped += v8_integer(second);
	if (form == V8_SLICED || form == V8_THIN)
		return STEP_ON;
	state->width = state->type & V8_ONE_BYTE ? 1 : 2;
	state->characters = (form == V8_EXTERNAL ? second : string - V8_TAG + V8_STRING_FIRST) +
			    (u64)state->skipped * state->width;
	return STEP_DONE;
}

DEFINE_LOOP(descend_to_characters, descend)

WALKER int v8_find_characters(struct walk *w, u64 string)
{
	if (!w)
		return false;
	begin_string(w, string);
	descend_to_characters(w, V8_PENDING_STRINGS);
	return v8_state(w)->characters != 0;
}

static ALWAYS_INLINE void lead_piece(struct walk *w, u32 bytes)
{
	const struct v8_state *state = v8_state(w);
	u64 at = bounded(w->symbol.text_bytes / 8, SYMBOL_TEXT_BYTES / 8);

	((struct v8_piece *)w->symbol.text)[at] =
		(struct v8_piece){ bytes, state->width, state->part };
	w->symbol.text_bytes += sizeof(struct v8_piece);
}

static ALWAYS_INLINE int add_piece(struct walk *w)
{
	struct v8_state *state = v8_state(w);

	if (descend(w) == STEP_ON)
		return STEP_ON;
	if (!state->characters)
		return STEP_DONE;

	u64 whole = (u64)state->length * state->width;
	u32 bytes = whole < state->room ? whole : state->room;

	if (bytes) {
		lead_piece(w, bytes);
		/* Text that was compiled into the program may be in a page that is not there yet.
		 */
		state->needs_host |= !symbol_add(w, state->part, state->characters, bytes);
		u32 used = (bytes + 7) / 8 * 8 + sizeof(struct v8_piece);

		state->room -= used < state->room ? used : state->room;
	}
	state->found = whole <= bytes && !state->depth;
	if (whole > bytes || state->depth == state->floor || state->needs_host)
		return STEP_DONE;
	begin_string(w, state->pending[bounded(--state->depth, V8_PENDING_STRINGS)]);
	return STEP_ON;
}

DEFINE_LOOP(add_pieces, add_piece)

WALKER int v8_add_string(struct walk *w, u32 part, u64 string)
{
	if (!w)
		return false;

	struct v8_state *state = v8_state(w);

	begin_string(w, string);
	state->part = part;
	state->room = PART_ROOM;
	state->depth = state->floor = state->found = 0;
	add_pieces(w, MAX_STRING_STEPS);
	if (state->room < PART_ROOM && !state->found)
		lead_piece(w, 0);
	return state->room < PART_ROOM;
}
