/* Frames of C1 and C2. They have a known size wherever the code has a PcDesc. */
#include "walk/hotspot/hotspot.h"

enum {
	FRAME_WORDS_SHIFT = 48,
	/* Several times the longest intrinsic or barrier, and the calls that one may make. */
	MAX_STEPS_AHEAD = 512,
	MAX_STOPS_AHEAD = 16,
};

static ALWAYS_INLINE void return_from_sized_frame(struct walk *w, u64 words)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 slot = hotspot_register(w, REGISTER_SP) + words * 8 - 8;

	hotspot_return_from_frame(w, slot);
	/* In a chunk an interpreted caller's frame pointer is relative to where it is saved. */
	if (state->chunk && hotspot_in_interpreter(w, state->caller.pc))
		state->caller.fp = slot - 8 + state->caller.fp * 8;
}

static ALWAYS_INLINE u64 return_key(const struct walk *w)
{
	return hash_mix(w->epoch, w->stack.registers.pc);
}

/* Freed code keeps its header until that is overwritten, but its block is marked as free. */
WALKER int hotspot_recall_compiled(struct walk *w)
{
	if (!w || w->stack.registers.interrupted || !hotspot_knows_sp(w) ||
	    !cache_find(w, return_key(w)))
		return false;

	const struct hotspot_layout *layout = hotspot_layout(w);
	struct hotspot_state *state = hotspot_state(w);

	state->blob = w->cached[0] % (1ULL << FRAME_WORDS_SHIFT);
	state->compile_id = w->cached[1] >> 32;
	state->scope = w->cached[1];
	if (read_u32(w, state->blob + layout->at.compile_id.offset) != state->compile_id ||
	    !read_unsigned(w, state->blob - layout->block_bytes + layout->at.block_used.offset, 1))
		return false;
	state->frame = HOTSPOT_COMPILED;
	return_from_sized_frame(w, w->cached[0] >> FRAME_WORDS_SHIFT);
	return true;
}

/* A frame that was deoptimised returns to a handler, and keeps the address that it had. */
static ALWAYS_INLINE u64 original_pc(struct walk *w)
{
	const struct hotspot_fields *at = hotspot_at(w);
	u64 pc = w->stack.registers.pc;

	if (pc != hotspot_place(w, at->deopt_handler) &&
	    pc != hotspot_place(w, at->deopt_method_handle_handler))
		return pc;
	return hotspot_stack_word(w, hotspot_register(w, REGISTER_SP) +
					     (s32)hotspot_blob_get(w, at->original_pc));
}

static ALWAYS_INLINE bool describes(struct walk *w, u64 desc, u64 pc)
{
	const struct hotspot_fields *at = hotspot_at(w);

	return desc && hotspot_place(w, at->code) + hotspot_get(w, desc, at->desc_pc) == pc;
}

static ALWAYS_INLINE u32 scope_of(struct walk *w, u64 desc)
{
	return desc ? hotspot_get(w, desc, hotspot_at(w)->desc_scope) : 0;
}

/* For a pc that has no PcDesc of its own. */
static ALWAYS_INLINE u32 hotspot_nearest_scope(struct walk *w, u64 pc)
{
	u64 rejoins = hotspot_state(w)->path.rejoins;
	u64 desc = hotspot_find_desc(w, pc);

	/* A barrier's slow path lies after the method's code, and belongs where it jumps back to.
	 */
	if (rejoins && (!w->stack.registers.interrupted || !scope_of(w, desc))) {
		pc = rejoins;
		desc = hotspot_find_desc(w, pc);
	}
	if (!desc || hotspot_in_prologue(w, pc - 1))
		return 0;
	return scope_of(w,
			w->stack.registers.interrupted ? hotspot_choose_desc(w, pc, desc) : desc);
}

/* Sets the caller, for a pc at which the frame may be smaller or larger than its words. */
WALKER int hotspot_measure_frame(struct walk *w, u64 words)
{
	if (!w)
		return false;

	struct hotspot_state *state = hotspot_state(w);

	hotspot_begin_look_ahead(w, MAX_STEPS_AHEAD);
	for (u32 i = 0; i < MAX_STOPS_AHEAD; i++) {
		int stop = hotspot_look_ahead(w);

		if (stop == AHEAD_RETURNS || stop == AHEAD_LEAVES)
			return hotspot_return_ahead(w, CALL_WORDS);
		if (stop == AHEAD_MAY_BE_DESCRIBED &&
		    describes(w, hotspot_find_desc(w, state->path.described),
			      state->path.described))
			return hotspot_return_ahead(w, words);
		/* A computed jump is that of a switch, or the last instruction of a linker. */
		if (stop == AHEAD_LOST || is_at_computed_jump(w))
			break;
	}
	hotspot_return_ahead(w, words);
	if (!hotspot_is_return(w, state->caller.pc))
		state->caller.pc = 0;
	return false;
}

static ALWAYS_INLINE int locate_interrupted(struct walk *w, u64 words)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 pc = w->stack.registers.pc, sp = hotspot_register(w, REGISTER_SP);
	bool in_stubs = pc >= hotspot_place(w, hotspot_at(w)->stubs);

	if (in_stubs && hotspot_leave_call_stub(w))
		return 0;
	state->frame = HOTSPOT_COMPILED;
	/* The handlers of exceptions and deoptimisation jump away with the frame in place. */
	if (in_stubs)
		return hotspot_return_from_frame(w, sp + 8 * words - 8);
	hotspot_measure_frame(w, words);
	/* A frame that is being built or removed runs nothing that was inlined. */
	if (state->caller.sp >= sp + 8 * words)
		state->scope = hotspot_nearest_scope(w, pc);
	return 0;
}

static ALWAYS_INLINE int remember_return(struct walk *w)
{
	const struct hotspot_state *state = hotspot_state(w);
	u64 words = (state->caller.sp - hotspot_register(w, REGISTER_SP)) / 8;

	if (w->fault || !state->caller.pc || !hotspot_knows_sp(w) ||
	    words >> (64 - FRAME_WORDS_SHIFT))
		return 0;
	w->cached[0] = words << FRAME_WORDS_SHIFT | state->blob;
	w->cached[1] = (u64)state->compile_id << 32 | state->scope;
	return cache_store(w, return_key(w));
}

/* A native method's wrapper has no PcDesc, but a frame pointer, unless that has been lost. */
static ALWAYS_INLINE bool wrapper_has_its_size(struct walk *w, u64 words)
{
	u64 fp = hotspot_register(w, HOTSPOT_FRAME_REGISTER);

	return !fp || hotspot_state(w)->chunk ||
	       fp == hotspot_register(w, REGISTER_SP) + 8 * words - 16;
}

static ALWAYS_INLINE int locate_calling(struct walk *w, u64 words)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 pc = original_pc(w);

	if (pc - state->blob > hotspot_blob_get(w, hotspot_at(w)->blob_bytes))
		return 0;

	u64 desc = hotspot_find_desc(w, pc);
	bool is_deoptimised = pc != w->stack.registers.pc;

	state->frame = HOTSPOT_COMPILED;
	if (hotspot_knows_sp(w) &&
	    (is_deoptimised || (desc ? describes(w, desc, pc) : wrapper_has_its_size(w, words)))) {
		state->scope = scope_of(w, desc);
		return_from_sized_frame(w, words);
	} else {
		hotspot_measure_frame(w, words);
		state->scope = hotspot_nearest_scope(w, pc);
	}
	return is_deoptimised ? 0 : remember_return(w);
}

WALKER int hotspot_locate_compiled(struct walk *w)
{
	if (!w)
		return 0;

	struct hotspot_state *state = hotspot_state(w);
	u64 words = hotspot_blob_get(w, hotspot_at(w)->blob_frame_words);

	state->compile_id = hotspot_blob_get(w, hotspot_at(w)->compile_id);
	state->scope = 0;
	/* The methods that link method handles have no frame, but their barriers push registers. */
	if (!words) {
		state->frame = HOTSPOT_COMPILED;
		return hotspot_measure_frame(w, CALL_WORDS);
	}
	return w->stack.registers.interrupted ? locate_interrupted(w, words)
					      : locate_calling(w, words);
}
