/* Frames of C1 and C2. They have a fixed size. */
#include "walk/hotspot/hotspot.h"

enum {
	FRAME_WORDS_SHIFT = 48,
	MOVE_ADDRESS_BYTES = 10,
};

/* A call into the interpreter goes by way of a stub after the caller's code: mov rbx, n; jmp. */
static ALWAYS_INLINE bool in_call_stub(struct walk *w)
{
	u64 pc = w->stack.registers.pc;

	if (pc < hotspot_place(w, hotspot_at(w)->stubs))
		return false;
	if (code_begins(hotspot_code_at(w, pc), 0xe9, 1))
		pc -= MOVE_ADDRESS_BYTES;
	return code_begins(hotspot_code_at(w, pc), 0x48bb, 2);
}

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
	if (!w || w->stack.registers.interrupted || !cache_find(w, return_key(w)))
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

static ALWAYS_INLINE u32 find_scope(struct walk *w, u64 pc)
{
	u64 desc = hotspot_in_prologue(w, pc - 1) ? 0 : hotspot_find_desc(w, pc);

	if (desc && w->stack.registers.interrupted)
		desc = hotspot_choose_desc(w, desc);
	return desc ? hotspot_get(w, desc, hotspot_at(w)->desc_scope) : 0;
}

WALKER int hotspot_locate_built(struct walk *w, u64 words)
{
	if (!w)
		return 0;

	struct hotspot_state *state = hotspot_state(w);
	u64 pc = original_pc(w);

	if (pc - state->blob > hotspot_blob_get(w, hotspot_at(w)->blob_bytes))
		return 0;
	words += hotspot_pushed_words(w, pc);
	state->frame = HOTSPOT_COMPILED;
	state->scope = find_scope(w, pc);
	return_from_sized_frame(w, words);
	if (w->fault || w->stack.registers.interrupted || pc != w->stack.registers.pc ||
	    words >> (64 - FRAME_WORDS_SHIFT))
		return 0;
	w->cached[0] = words << FRAME_WORDS_SHIFT | state->blob;
	w->cached[1] = (u64)state->compile_id << 32 | state->scope;
	return cache_store(w, return_key(w));
}

WALKER int hotspot_locate_compiled(struct walk *w)
{
	if (!w)
		return 0;

	struct hotspot_state *state = hotspot_state(w);
	u64 words = hotspot_blob_get(w, hotspot_at(w)->blob_frame_words);
	/* The methods that link method handles only jump. */
	int progress = words ? FRAME_BUILT : NO_FRAME;

	state->compile_id = hotspot_blob_get(w, hotspot_at(w)->compile_id);
	state->scope = 0;
	if (w->stack.registers.interrupted && in_call_stub(w))
		return hotspot_return_by(w, hotspot_register(w, REGISTER_SP));
	if (w->stack.registers.interrupted && words)
		progress = hotspot_frame_progress(w, hotspot_blob_get(w, hotspot_at(w)->osr_entry));
	if (progress == FRAME_BUILT)
		return hotspot_locate_built(w, words);
	state->frame = HOTSPOT_COMPILED;
	return hotspot_return_from_unbuilt(w, progress, words);
}
