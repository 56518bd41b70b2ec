/* Frames of the template interpreter, also while one is being built or removed. */
#include "walk/hotspot/hotspot.h"

/* From frame_x86.hpp, in bytes from the frame pointer. vmStructs gives only the first two. */
enum {
	FRAME_RETURN = 8,
	FRAME_SENDER_SP = -8,
	FRAME_LAST_SP = -16,
	FRAME_METHOD = -24,
	FRAME_MIRROR = -32,
	FRAME_LOCALS = -56,
	FRAME_BCP = -64,
	FIXED_FRAME_BYTES = 72,
	/* 65535 words of operands and as many of a callee's locals. */
	MAX_FRAME_BYTES = 1 << 20,
	/* Less than the smallest compiled frame and its callee's return address. */
	MAX_CALL_SLACK = 24,
};

/* Later versions, and frames in the heap, hold a number of words from the frame pointer. */
static ALWAYS_INLINE u64 pointer_in_frame(struct walk *w, u64 bp, s64 slot)
{
	u64 value = hotspot_stack_word(w, bp + slot);

	return value && value + MAX_FRAME_BYTES < 2 * MAX_FRAME_BYTES ? bp + value * 8 : value;
}

/* The method is in RBX, and is shown at its first line. */
static ALWAYS_INLINE bool entering(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);

	state->frame = HOTSPOT_INTERPRETED;
	state->method = hotspot_register(w, REGISTER_BX);
	state->bcp = state->mirror = 0;
	return true;
}

/* From the jump to a method's entry until the last word of its frame is pushed. */
WALKER int hotspot_locate_entry(struct walk *w)
{
	if (!w)
		return false;

	struct hotspot_caller *caller = &hotspot_state(w)->caller;
	u64 sp = hotspot_register(w, REGISTER_SP), bp = hotspot_register(w, REGISTER_BP);
	u64 sender = hotspot_register(w, REGISTER_R13);

	if (bp - sp < FIXED_FRAME_BYTES && hotspot_in_code(w, hotspot_stack_word(w, bp + 8))) {
		hotspot_return_from_frame(w, bp + FRAME_RETURN);
		caller->sp = bp == sp ? sender : hotspot_stack_word(w, bp + FRAME_SENDER_SP);
		entering(w);
		if (sp <= bp + FRAME_METHOD)
			hotspot_state(w)->method = hotspot_stack_word(w, bp + FRAME_METHOD);
		return true;
	}
	if (!hotspot_find_sender(w))
		return false;
	caller->sp = sender;
	return entering(w);
}

/* After leave: pop the return address, move the sender's SP back, and jump. */
WALKER int hotspot_locate_exit(struct walk *w)
{
	if (!w)
		return false;

	u64 code = hotspot_code_at(w, w->stack.registers.pc);
	u64 pc = hotspot_register(w, REGISTER_R13), sp = hotspot_register(w, REGISTER_SP);

	if (code_begins(code, 0x415d488be3, 5)) { /* pop r13; mov rsp, rbx */
		pc = hotspot_stack_word(w, sp);
		sp = hotspot_register(w, REGISTER_BX);
	} else if (code_begins(code, 0x488be3, 3)) {
		sp = hotspot_register(w, REGISTER_BX);
	} else if (code_begins(code, 0x5f498be3, 4)) { /* native: pop rdi; mov rsp, r11 */
		pc = hotspot_stack_word(w, sp);
		sp = hotspot_register(w, REGISTER_R11);
	} else if (code_begins(code, 0x498be3ffe7, 5)) {
		pc = hotspot_register(w, REGISTER_DI);
		sp = hotspot_register(w, REGISTER_R11);
	} else if (code_begins(code, 0xffe7, 2)) { /* jmp rdi */
		pc = hotspot_register(w, REGISTER_DI);
	}
	return hotspot_in_code(w, pc) &&
	       hotspot_set_caller(w, pc, sp, hotspot_register(w, REGISTER_BP));
}

/*
 * Compiled code need not touch RBP, so it may be that of an older frame. Such a frame is in a
 * call, and has noted its SP, which is then far from ours.
 */
static ALWAYS_INLINE bool is_running(struct walk *w, u64 bp)
{
	u64 last_sp = pointer_in_frame(w, bp, FRAME_LAST_SP);

	return !last_sp || last_sp - hotspot_register(w, REGISTER_SP) <= MAX_CALL_SLACK;
}

WALKER int hotspot_locate_interpreted(struct walk *w)
{
	if (!w)
		return 0;

	struct hotspot_state *state = hotspot_state(w);
	u64 bp = hotspot_register(w, REGISTER_BP);
	bool interrupted = w->stack.registers.interrupted;

	if (interrupted && (hotspot_locate_exit(w) || hotspot_locate_entry(w)))
		return 0;
	if (bp - hotspot_register(w, REGISTER_SP) > MAX_FRAME_BYTES ||
	    (interrupted && !is_running(w, bp)))
		return 0;
	state->frame = HOTSPOT_INTERPRETED;
	state->bcp = hotspot_stack_word(w, bp + FRAME_BCP);
	state->mirror = hotspot_stack_word(w, bp + FRAME_MIRROR);
	state->method = hotspot_stack_word(w, bp + FRAME_METHOD);

	/* The frame has the bcp of its last call. The current one is in R13. */
	if (interrupted && hotspot_bci_of(w, hotspot_register(w, REGISTER_R13)) >= 0)
		state->bcp = hotspot_register(w, REGISTER_R13);

	u64 sender = pointer_in_frame(w, bp, FRAME_SENDER_SP);

	hotspot_return_from_frame(w, bp + FRAME_RETURN);
	/* The last frame of a chunk has a sender that means nothing. */
	if (state->chunk && pointer_in_frame(w, bp, FRAME_LOCALS) + 8 >= state->chunk_end)
		sender = state->chunk_end;
	if (state->chunk && hotspot_in_interpreter(w, state->caller.pc))
		state->caller.bp = bp + state->caller.bp * 8;
	state->caller.sp = sender;
	return 0;
}
