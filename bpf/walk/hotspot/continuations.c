/*
 * Virtual threads. One that is mounted again gets only its top frames back on the carrier's stack.
 * The lowest of those returns to a barrier, and the rest are still in StackChunks in the heap.
 */
#include "walk/hotspot/hotspot.h"

enum {
	ENTRY_CONTINUATION = 8,

	/* A chunk's last frame is followed by at most a frame pointer and a return address. */
	CHUNK_SLACK = 16,
	MAX_EMPTY_CHUNKS = 4,
	THREAD_WINDOW = 1,
};

static ALWAYS_INLINE u64 read_global(struct walk *w, u64 address, u32 bytes)
{
	return hotspot_read(w, w->runtime.bias + address, bytes);
}

/* The JVM keeps each field's offset in a variable. */
static ALWAYS_INLINE u64 hotspot_int_field(struct walk *w, u64 object, u64 variable)
{
	return variable ? hotspot_read(w, object + read_global(w, variable, 4), 4) : 0;
}

static ALWAYS_INLINE u64 object_field(struct walk *w, u64 object, u64 variable)
{
	return hotspot_uncolour(hotspot_reference(w, object, variable));
}

/* The caller is in other memory than the frame, and may be below it. */
static ALWAYS_INLINE bool leap_to(struct walk *w, u64 pc, u64 sp, u64 fp)
{
	w->stack.registers.general[REGISTER_SP] = 0;
	return hotspot_set_caller(w, w->fault ? 0 : pc, sp, fp);
}

static ALWAYS_INLINE bool leap_to_carrier(struct walk *w)
{
	hotspot_state(w)->chunk = 0;
	return leap_to(w, read_global(w, hotspot_layout(w)->symbols.entry_return, 8),
		       hotspot_state(w)->entry, 0);
}

/* False if the chunk has no frames. */
static ALWAYS_INLINE int enter_chunk(struct walk *w, u64 chunk)
{
	const struct hotspot_private *symbols = &hotspot_layout(w)->symbols;
	u64 stack = chunk + read_global(w, symbols->chunk_stack, 4);
	u64 sp = stack + 8 * hotspot_int_field(w, chunk, symbols->chunk_sp);
	u64 bottom = symbols->chunk_bottom
			     ? hotspot_int_field(w, chunk, symbols->chunk_bottom)
			     : hotspot_int_field(w, chunk, symbols->chunk_size) -
				       hotspot_int_field(w, chunk, symbols->chunk_argument_words);

	hotspot_state(w)->chunk = chunk;
	hotspot_state(w)->chunk_end = stack + 8 * bottom;
	if (sp >= hotspot_state(w)->chunk_end)
		return false;

	u64 fp = sp - 16 + 8 * hotspot_stack_word(w, sp - 16);

	return leap_to(w, hotspot_saved_return(w, sp - 8), sp, fp);
}

WALKER int hotspot_leap_to_chunk(struct walk *w, u64 chunk)
{
	if (!w)
		return false;
	for (u32 i = 0; chunk && i < MAX_EMPTY_CHUNKS; i++) {
		if (enter_chunk(w, chunk))
			return true;
		chunk = object_field(w, chunk, hotspot_layout(w)->symbols.chunk_parent);
	}
	w->fault |= chunk != 0;
	return leap_to_carrier(w);
}

WALKER int hotspot_follow_chunk(struct walk *w)
{
	if (!w)
		return 0;

	const struct hotspot_state *state = hotspot_state(w);

	if (state->caller.sp < state->chunk_end - CHUNK_SLACK)
		return 0;
	return hotspot_leap_to_chunk(
		w, object_field(w, state->chunk, hotspot_layout(w)->symbols.chunk_parent));
}

/* Through a window, so that it fails for a sample that is finished late: it has changed by then. */
static ALWAYS_INLINE u64 current_entry(struct walk *w, u64 barrier)
{
	u64 thread = read_tls(w, &hotspot_layout(w)->symbols.current_thread);

	return window_u64(w, THREAD_WINDOW, thread + hotspot_entry_offset(w, barrier));
}

WALKER int hotspot_leave_continuation_stub(struct walk *w)
{
	if (!w)
		return false;

	const struct hotspot_private *symbols = &hotspot_layout(w)->symbols;
	struct hotspot_state *state = hotspot_state(w);
	bool returning = !w->stack.registers.interrupted && hotspot_at_return_barrier(w);

	if (returning)
		state->frame = HOTSPOT_NOTHING;
	if (!symbols->return_barrier)
		return returning;

	u64 barrier = read_global(w, symbols->return_barrier, 8);

	if (barrier - state->blob >= hotspot_blob_get(w, hotspot_at(w)->blob_bytes))
		return false;
	state->entry = current_entry(w, barrier);
	/* Frames are being thawed, and belong to neither place. */
	if (!returning)
		return leap_to_carrier(w);
	/* Frames are being frozen, and may be in both. */
	if (state->yielding)
		return true;

	/* Some builds have one word more before it. This is then the parent entry, which is null.
	 */
	u64 continuation = hotspot_stack_word(w, state->entry + ENTRY_CONTINUATION)
				   ?: hotspot_stack_word(w, state->entry + ENTRY_CONTINUATION + 8);

	return hotspot_leap_to_chunk(w, object_field(w, continuation, symbols->continuation_tail));
}
