/* The walk over a thread's frames, which yields what Python's own traceback would. */
#include "walk/python/python.h"
#include "walk/runtimes.h"

enum {
	/* enum _frameowner: from this value on, a frame is the interpreter's own. */
	OWNED_BY_INTERPRETER = 3,
	/* _PyCodeArray.entries */
	COPIES_ENTRIES = 8,
	/* In place of a symbol, for a frame that is not shown. */
	NOT_SHOWN = 1,
	FRAMES_FOR_A_WINDOW = 3,
};

/* From 3.11 a thread's frames lie next to each other, except for those of generators. */
static inline bool is_worth_a_window(struct walk *w, u64 address)
{
	struct python_state *state = python_state(w);
	u64 page = address / PAGE_BYTES;

	state->frames_in_page = page == state->frame_page ? state->frames_in_page + 1 : 1;
	state->frame_page = page;
	return address % PAGE_BYTES + python_layout(w)->frame_bytes <= PAGE_BYTES &&
	       (state->frames_in_page >= FRAMES_FOR_A_WINDOW ||
		w->windows[PYTHON_FRAME_WINDOW].address == page * PAGE_BYTES);
}

/* Makes the state's copy from the window. */
static inline bool copy_from_window(struct walk *w, u64 address, u32 bytes)
{
	const struct window *window = &w->windows[PYTHON_FRAME_WINDOW];
	u64 *copy = (u64 *)python_state(w)->copy;

	w->fault = false;
	window_u64(w, PYTHON_FRAME_WINDOW, address);
	for (u32 i = 0; i < PYTHON_HEADER_BYTES / 8 && i < bytes / 8; i++)
		copy[i] = window->words[bounded(address / 8 + i, PAGE_BYTES / 8)];
	return !w->fault;
}

static ALWAYS_INLINE bool copy_frame(struct walk *w, u64 address)
{
	if (address % 8)
		return false;

	u32 bytes = python_layout(w)->frame_bytes;

	return is_worth_a_window(w, address) ? copy_from_window(w, address, bytes)
					     : python_copy_all(w, address, bytes);
}

/* What the frame's position counts from. */
static inline u64 first_instruction(struct walk *w, u64 code)
{
	const struct python_offsets *at = python_at(w);
	u32 copy = at->frame_copy ? python_small_field(w, at->frame_copy) : 0;

	if (!copy)
		return code + at->code_instructions;
	return read_u64(w, read_u64(w, code + at->code_copies) + COPIES_ENTRIES + 8 * (u64)copy);
}

WALKER int python_read_frame(struct walk *w, u64 address)
{
	if (!w || !copy_frame(w, address))
		return false;

	const struct python_traits *traits = &python_layout(w)->traits;
	const struct python_offsets *at = python_at(w);
	struct python_frame *frame = &python_state(w)->frame;
	u64 position = python_small_field(w, at->frame_position);
	u8 role = python_small_field(w, at->frame_role);

	frame->previous = python_field(w, at->frame_previous);
	frame->code = python_field(w, at->frame_code) & ~(u64)REFERENCE_TAG_MASK;
	if (traits->frames == PYTHON_ENTRY_FRAMES)
		frame->flags = role >= OWNED_BY_INTERPRETER ? RAW_ENTRY | RAW_HIDDEN : 0;
	else
		frame->flags = traits->frames == PYTHON_EVERY_FRAME_ENTERS || role ? RAW_ENTRY : 0;
	if (traits->position_bytes)
		frame->offset = (s64)(s32)position * traits->position_bytes;
	else if (!(frame->flags & RAW_HIDDEN))
		frame->offset = (s64)(position - first_instruction(w, frame->code));
	return true;
}

/* From 3.13, a specialised call of a class puts such a frame under that of __init__. */
static inline bool is_trampoline(const struct python_code *code)
{
	return code->name == code->file && !code->first_line;
}

/* Works out the symbol and line of the state's frame and code, and leaves them in w->cached. */
static inline void describe_frame(struct walk *w, u64 key)
{
	if (is_trampoline(&python_state(w)->code)) {
		w->cached[0] = NOT_SHOWN;
		w->cached[1] = 0;
		cache_store(w, key);
		return;
	}

	int line = python_frame_line(w);

	w->cached[0] = python_code_symbol(w);
	w->cached[1] = line == PYTHON_LINE_NOT_READ ? 0 : line;
	if (w->cached[0] && line != PYTHON_LINE_NOT_READ)
		cache_store(w, key);
}

ALWAYS_INLINE int python_push_frame(struct walk *w)
{
	const struct python_frame *frame = &python_state(w)->frame;
	struct python_digest *known = python_digest_slot(w, frame->code);
	bool is_known = frame->code && known->address == frame->code;

	if (!is_known) {
		if (!python_read_code(w, frame->code))
			return false;
		*known = (struct python_digest){ frame->code, python_code_digest(w) };
	}

	u64 key = hash_mix(known->digest ^ w->epoch, frame->offset);

	if (!known->digest) {
		w->cached[0] = w->cached[1] = 0;
	} else if (!cache_find(w, key)) {
		if (is_known && !python_read_code(w, frame->code))
			return false;
		describe_frame(w, key);
	}
	if (w->cached[0] != NOT_SHOWN)
		walk_push(w, WITH_FLAGS(RAW_LANGUAGE, frame->flags), w->cached[0], w->cached[1]);
	return true;
}

static inline int stop(struct python_state *state, enum walk_end end)
{
	state->end = end;
	return STEP_DONE;
}

static inline const struct python_thread *walked_thread(const struct python_state *state)
{
	return &state->threads[bounded(state->thread_index, PYTHON_MAX_STATES)];
}

static inline int enter_thread(struct python_state *state, u32 index)
{
	if (index >= state->thread_count)
		return stop(state, END_WHOLE);
	state->thread_index = index;
	state->frame_address = walked_thread(state)->newest_frame;
	return STEP_ON;
}

/* Inlined in the loop's callback: what it calls needs every level of calls that BPF has left. */
static inline int python_step(struct walk *w)
{
	struct python_state *state = python_state(w);
	const struct python_frame *frame = &state->frame;

	if (!python_read_frame(w, state->frame_address))
		return stop(state, END_BAD_LANGUAGE_FRAME);
	if (frame->flags & RAW_HIDDEN)
		walk_push(w, WITH_FLAGS(RAW_LANGUAGE, frame->flags), 0, 0);
	else if (!python_push_frame(w))
		return stop(state, END_BAD_LANGUAGE_FRAME);
	state->frame_address = frame->previous;
	if (frame->previous && frame->previous != walked_thread(state)->base_frame)
		return STEP_ON;
	/* A generator that is being linked or unlinked has no caller for an instruction or two. */
	if (!(frame->flags & RAW_ENTRY))
		return stop(state, END_BAD_LANGUAGE_FRAME);
	return enter_thread(state, state->thread_index + 1);
}

DEFINE_LOOP(repeat_python_step, python_step)

WALKER int python_walk(struct walk *w)
{
	if (!w || !python_find_threads(w))
		return END_NO_THREAD_STATE;

	struct python_state *state = python_state(w);

	python_begin_frames(w);
	enter_thread(state, 0);
	state->end = END_TRUNCATED;
	repeat_python_step(w, MAX_LANGUAGE_FRAMES);
	return (int)state->end;
}
