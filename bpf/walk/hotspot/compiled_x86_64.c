/* Frames of C1 and C2. They have a fixed size, except in the code that builds and removes them. */
#include "walk/hotspot/hotspot.h"

enum {
	FRAME_WORDS_SHIFT = 48,
	/* What builds an OSR method's frame: a stack bang, a push and a subtraction. */
	OSR_PROLOGUE_BYTES = 18,
	/* How far a method's code goes on between making its frame and declaring it complete. */
	MAX_BARRIER_BYTES = 48,
	MAX_POPS = 4,
};

enum frame_progress {
	NO_FRAME,
	BP_PUSHED,
	BP_NOT_SAVED,
	FRAME_BUILT,
};

static ALWAYS_INLINE bool subtracts_from_sp(u64 code)
{
	return code_begins(code, 0x4883ec, 3) || code_begins(code, 0x4881ec, 3);
}

static ALWAYS_INLINE int look_back(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);

	if (--state->cursor < state->low)
		return STEP_DONE;
	state->wanted = hotspot_read(w, state->cursor, 1) | state->wanted << 8;
	return subtracts_from_sp(state->wanted) ? STEP_DONE : STEP_ON;
}

DEFINE_LOOP(find_subtraction, look_back)

/* Either push rbp; sub rsp, or sub rsp; mov [rsp+n], rbp. Checks come before and after. */
WALKER int hotspot_prologue_progress(struct walk *w, u64 start)
{
	if (!w)
		return NO_FRAME;

	struct hotspot_state *state = hotspot_state(w);
	u64 pc = w->stack.registers.pc;
	u64 code = hotspot_code_at(w, pc);

	if (code_begins(code, 0x48896c24, 4) || code_begins(code, 0x4889ac24, 4))
		return BP_NOT_SAVED;
	state->cursor = pc;
	state->low = start;
	state->wanted = 0;
	find_subtraction(w, MAX_BARRIER_BYTES);
	if (subtracts_from_sp(state->wanted))
		return FRAME_BUILT;
	return hotspot_stack_word(w, hotspot_register(w, REGISTER_SP)) ==
			       hotspot_register(w, REGISTER_BP)
		       ? BP_PUSHED
		       : NO_FRAME;
}

/* add rsp, n; pop rbp, or else leave; then a safepoint poll and ret, or a jump to rethrow. */
WALKER int hotspot_epilogue_progress(struct walk *w)
{
	if (!w)
		return FRAME_BUILT;

	u64 code = hotspot_code_at(w, w->stack.registers.pc);
	u64 before = hotspot_code_at(w, w->stack.registers.pc - 8);

	if (code_begins(code, 0x5d, 1))
		return BP_PUSHED;
	if (code_begins(code, 0xc3, 1) || code_begins(code, 0x493ba7, 3) ||
	    code_begins(code, 0x493b67, 3) || /* cmp rsp, [r15+n] */
	    code_begins(code, 0x418502c3, 4) || code_begins(code, 0x8500c3, 3) || /* test; ret */
	    (code_begins(code, 0x0f87, 2) && code_begins(code >> 48, 0xc3, 1)))   /* ja; ret */
		return NO_FRAME;
	if (code_begins(before >> 56, 0x5d, 1) &&
	    (code_begins(before >> 24, 0x4883c4, 3) || code_begins(before, 0x4881c4, 3)))
		return NO_FRAME;
	return FRAME_BUILT;
}

static ALWAYS_INLINE int frame_progress(struct walk *w)
{
	const struct hotspot_fields *at = hotspot_at(w);
	u64 pc = w->stack.registers.pc;
	u64 start = hotspot_place(w, at->code);
	u64 osr_entry = hotspot_blob_get(w, at->osr_entry);

	if ((s64)(pc - start) < (s16)hotspot_blob_get(w, at->blob_frame_complete))
		return hotspot_prologue_progress(w, start);
	if (pc - osr_entry < OSR_PROLOGUE_BYTES)
		return hotspot_prologue_progress(w, osr_entry);
	/* A call into the interpreter goes by way of a stub at the end of the caller's own code. */
	if (pc >= hotspot_place(w, at->stubs) &&
	    hotspot_is_return(w, hotspot_stack_word(w, hotspot_register(w, REGISTER_SP))))
		return NO_FRAME;
	return hotspot_epilogue_progress(w);
}

/* Words that were pushed around a call to a stub, going by the code that takes them off again. */
WALKER u32 hotspot_pushed_words(struct walk *w, u64 pc)
{
	u64 code = hotspot_code_at(w, pc);
	u32 words = 0;

	/* add rsp, 8. An epilogue adds a multiple of 16. */
	if (code_begins(code, 0x4883c408, 4))
		return 1;
	for (; words < MAX_POPS; words++) {
		code >>= code_begins(code, 0x41, 1) ? 8 : 0;
		if ((code & 0xf8) != 0x58)
			break;
		code >>= 8;
	}
	return words;
}

static ALWAYS_INLINE void return_from_sized_frame(struct walk *w, u64 words)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 slot = hotspot_register(w, REGISTER_SP) + words * 8 - 8;

	hotspot_return_from_frame(w, slot);
	/* In a chunk an interpreted caller's frame pointer is relative to where it is saved. */
	if (state->chunk && hotspot_in_interpreter(w, state->caller.pc))
		state->caller.bp = slot - 8 + state->caller.bp * 8;
}

static ALWAYS_INLINE u64 return_key(const struct walk *w)
{
	return hash_mix(w->epoch, w->stack.registers.pc);
}

/* Freed code keeps its header until that is overwritten, but its block is marked as free. */
WALKER int hotspot_recall_compiled(struct walk *w)
{
	if (!w || w->stack.registers.interrupted || !memo_find(w, return_key(w)))
		return false;

	const struct hotspot_layout *layout = hotspot_layout(w);
	struct hotspot_state *state = hotspot_state(w);

	state->blob = w->remembered[0] % (1ULL << FRAME_WORDS_SHIFT);
	state->compile_id = w->remembered[1] >> 32;
	state->scope = w->remembered[1];
	if (read_u32(w, state->blob + layout->at.compile_id.offset) != state->compile_id ||
	    !read_unsigned(w, state->blob - layout->block_bytes + layout->at.block_used.offset, 1))
		return false;
	state->frame = HOTSPOT_COMPILED;
	return_from_sized_frame(w, w->remembered[0] >> FRAME_WORDS_SHIFT);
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
	state->scope = hotspot_find_scope(w, pc);
	return_from_sized_frame(w, words);
	if (w->fault || w->stack.registers.interrupted || pc != w->stack.registers.pc ||
	    words >> (64 - FRAME_WORDS_SHIFT))
		return 0;
	w->remembered[0] = words << FRAME_WORDS_SHIFT | state->blob;
	w->remembered[1] = (u64)state->compile_id << 32 | state->scope;
	return memo_store(w, return_key(w));
}

WALKER int hotspot_locate_compiled(struct walk *w)
{
	if (!w)
		return 0;

	struct hotspot_state *state = hotspot_state(w);
	u64 sp = hotspot_register(w, REGISTER_SP);
	u64 words = hotspot_blob_get(w, hotspot_at(w)->blob_frame_words);
	/* The methods that link method handles only jump. */
	int progress = words ? FRAME_BUILT : NO_FRAME;

	state->compile_id = hotspot_blob_get(w, hotspot_at(w)->compile_id);
	state->scope = 0;
	if (words && w->stack.registers.interrupted)
		progress = frame_progress(w);
	if (progress == FRAME_BUILT)
		return hotspot_locate_built(w, words);
	state->frame = HOTSPOT_COMPILED;
	if (progress == BP_PUSHED)
		return hotspot_return_from_frame(w, sp + 8);
	return hotspot_return_by(w, progress == NO_FRAME ? sp : sp + words * 8 - 8);
}
