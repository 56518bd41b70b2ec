/* Frames of the template interpreter, also while one is being built or removed. */
#include "walk/hotspot/interpreted.h"

/* From frame_x86.hpp, in bytes from the frame pointer. */
enum {
	/* 8 has no mirror, so all that follows is a word nearer. */
	FRAME_MIRROR = -32,
	FRAME_LOCALS = -56,
	FRAME_BCP = -64,
	FIXED_FRAME_BYTES = 72,
	/* Less than the smallest compiled frame and its callee's return address. */
	MAX_CALL_SLACK = 24,
	/* From pop r13; mov rsp, rbx to the jump, with a check for virtual threads between. */
	MAX_EXIT_BYTES = 40,
	POP_AND_RESTORE_BYTES = 5,
	/* Instructions from the call in an intrinsic entry to its jump. */
	MAX_INTRINSIC_STEPS = 16,
	/* Before 9 such an entry does its own arithmetic, and saves every register around a call.
	 */
	FIRST_WITH_MATH_STUBS = 9,
	MAX_ARITHMETIC_STEPS = 96,
};

#define POP_AND_RESTORE 0x415d488be3

static ALWAYS_INLINE u64 missing_mirror_bytes(const struct walk *w)
{
	return hotspot_layout(w)->major_version < FIRST_WITH_FRAME_MIRRORS ? 8 : 0;
}

/* Sets the state's method, bcp and mirror. */
static ALWAYS_INLINE void read_frame(struct walk *w, u64 bp)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 missing = missing_mirror_bytes(w);

	state->bcp = hotspot_stack_word(w, bp + FRAME_BCP + missing);
	state->mirror = missing ? 0 : hotspot_stack_word(w, bp + FRAME_MIRROR);
	state->method = hotspot_stack_word(w, bp + FRAME_METHOD);
	if (missing && state->bcp < HOTSPOT_NO_BCI)
		state->bcp += hotspot_get(w, state->method, hotspot_at(w)->method_const) +
			      hotspot_layout(w)->const_bytes;
}

/* From the jump to a method's entry until the last word of its frame is pushed. */
static ALWAYS_INLINE int hotspot_locate_entry(struct walk *w)
{
	struct hotspot_caller *caller = &hotspot_state(w)->caller;
	u64 sp = hotspot_register(w, REGISTER_SP), bp = hotspot_register(w, REGISTER_BP);
	u64 sender = hotspot_register(w, REGISTER_R13);

	if (bp - sp < FIXED_FRAME_BYTES - missing_mirror_bytes(w) &&
	    hotspot_in_code(w, hotspot_stack_word(w, bp + 8))) {
		hotspot_return_from_frame(w, bp + FRAME_RETURN);
		caller->sp = bp == sp ? sender : hotspot_stack_word(w, bp + FRAME_SENDER_SP);
		is_entering(w, hotspot_register(w, REGISTER_BX));
		if (sp <= bp + FRAME_METHOD)
			hotspot_state(w)->method = hotspot_stack_word(w, bp + FRAME_METHOD);
		return true;
	}
	/* Linking a method handle drops an argument, which leaves the sender's SP below ours. */
	if (sender + 8 - sp > MAX_LOCALS_BYTES)
		return false;

	/* The return address is in RAX while the locals are pushed. */
	u64 pc = hotspot_stack_word(w, sp);

	if (!hotspot_is_return(w, pc))
		pc = hotspot_register(w, REGISTER_AX);
	return hotspot_is_return(w, pc) &&
	       hotspot_set_caller(w, pc, sender > sp ? sender : sp, bp) &&
	       is_entering(w, hotspot_register(w, REGISTER_BX));
}

/* R13 keeps the return address long after the jump, if the caller is compiled. */
static ALWAYS_INLINE bool is_after_pop(struct walk *w, u64 code)
{
	u32 popped = hotspot_look_back(w, POP_AND_RESTORE, POP_AND_RESTORE_BYTES, MAX_EXIT_BYTES);

	return code_begins(code, 0x488be3, 3) ||
	       (popped && !hotspot_look_back(w, 0x41ffe5, 3, popped)); /* jmp r13 */
}

/* After leave: pop the return address, move the sender's SP back, and jump. */
static ALWAYS_INLINE int hotspot_locate_exit(struct walk *w)
{
	u64 code = hotspot_code_at(w, w->stack.registers.pc);
	u64 own_sp = hotspot_register(w, REGISTER_SP);
	u64 pc = hotspot_stack_word(w, own_sp), sp = hotspot_register(w, REGISTER_BX);

	/* From 25 on a flag of the thread is cleared first: mov byte [r15+n], 0. */
	if (code_begins(code, 0x41c687, 3))
		code = hotspot_code_at(w, w->stack.registers.pc + 8);
	if (code_begins(code, 0x5f498be3, 4)) { /* A native method: pop rdi; mov rsp, r11 */
		sp = hotspot_register(w, REGISTER_R11);
	} else if (code_begins(code, 0x498be3ffe7, 5) || code_begins(code, 0xffe7, 2)) {
		pc = hotspot_register(w, REGISTER_DI);
		sp = hotspot_register(w, REGISTER_R11);
	} else if (!code_begins(code, POP_AND_RESTORE, POP_AND_RESTORE_BYTES)) {
		pc = hotspot_register(w, REGISTER_R13);
		if (!hotspot_in_code(w, pc) || !is_after_pop(w, code))
			return false;
	}
	return hotspot_in_code(w, pc) && hotspot_set_caller(w, pc, sp > own_sp ? sp : own_sp,
							    hotspot_register(w, REGISTER_BP));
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

/* A frame that an exception removed leaves the exception and the return address on the stack. */
static ALWAYS_INLINE int hotspot_locate_unwinding(struct walk *w)
{
	u64 slot = hotspot_register(w, REGISTER_SP) +
		   8 * hotspot_pushed_words(w, w->stack.registers.pc);
	u64 pc = hotspot_stack_word(w, slot);

	return hotspot_is_return(w, pc) &&
	       hotspot_set_caller(w, pc, slot + 16, hotspot_register(w, REGISTER_BP));
}

/*
 * Math.sin, CRC32C.updateBytes and the like have entries that call a stub and make no frame. They
 * end by popping the return address, moving the sender's SP from R13, and jumping.
 */
static ALWAYS_INLINE int hotspot_locate_intrinsic(struct walk *w)
{
	const struct look_ahead *ahead = &hotspot_state(w)->ahead;

	hotspot_begin_look_ahead(w, hotspot_layout(w)->major_version < FIRST_WITH_MATH_STUBS
					    ? MAX_ARITHMETIC_STEPS
					    : MAX_INTRINSIC_STEPS);
	hotspot_look_ahead(w);

	u64 pc = ahead->registers[bounded(ahead->instruction.rm, REGISTER_COUNT)];
	u64 sp = ahead->registers[CODED_SP];

	return is_at_computed_jump(w) && !ahead->instruction.in_memory &&
	       sp == ahead->registers[CODED_R13] && hotspot_is_return(w, pc) &&
	       hotspot_set_caller(w, pc, sp, ahead->registers[CODED_BP]);
}

static ALWAYS_INLINE bool is_in_intrinsic(struct walk *w)
{
	hotspot_state(w)->blob = hotspot_find_blob(w, w->stack.registers.pc);
	return hotspot_locate_intrinsic(w);
}

static ALWAYS_INLINE bool has_frame(struct walk *w, u64 bp, bool calls_java)
{
	return bp - hotspot_register(w, REGISTER_SP) <= MAX_FRAME_BYTES &&
	       (calls_java || is_running(w, bp));
}

WALKER int hotspot_locate_interpreted(struct walk *w)
{
	if (!w)
		return 0;

	struct hotspot_state *state = hotspot_state(w);
	u64 bp = hotspot_register(w, REGISTER_BP);
	bool interrupted = w->stack.registers.interrupted;
	bool calls_java = is_calling_java(w);

	if (interrupted && (hotspot_locate_exit(w) || hotspot_locate_entry(w)))
		return 0;
	if (!calls_java && !(interrupted && has_frame(w, bp, false)) && is_in_intrinsic(w))
		return 0;
	if (!has_frame(w, bp, calls_java))
		return !interrupted && hotspot_locate_unwinding(w);
	state->frame = HOTSPOT_INTERPRETED;
	read_frame(w, bp);
	take_current_bcp(w, REGISTER_R13);
	return_from_interpreted(w, bp, FRAME_LOCALS);
	return 0;
}
