/* V8's frames and code on arm64. */
#pragma once

#include "arch_instructions.h"
#include "arch_step.h"

enum {
	V8_CODE_ALIGNMENT = 32,
	/* Each call of the deoptimiser, at the end of optimised code. */
	V8_DEOPT_EXIT_BYTES = INSTRUCTION_BYTES,
	V8_LARGEST_PAGE_BYTES = 64 << 10,
	V8_OFFSET_REGISTER = REGISTER_X19,
	V8_BYTECODE_REGISTER = REGISTER_X19 + 1,
};

/*
 * How JSEntry begins: it saves D8 to D15, X19 to X28, and then FP and LR. A V8 that is built with
 * v8_control_flow_integrity signs LR before that, and so is refused: its code differs throughout.
 */
#define V8_ENTRY_CODE                                                                              \
	"\xee\x3f\xbf\x6d\xec\x37\xbf\x6d\xea\x2f\xbf\x6d\xe8\x27\xbf\x6d\xfb\x73\xbf\xa9"         \
	"\xf9\x6b\xbf\xa9\xf7\x63\xbf\xa9\xf5\x5b\xbf\xa9\xf3\x53\xbf\xa9\xfd\x7b\xbf\xa9"

/* stp x1, x27, [sp, #16] */
#define V8_STORE_FUNCTION_AND_CONTEXT 0xa9016fe1

static ALWAYS_INLINE u64 v8_frame_pointer(const struct walk *w)
{
	return w->stack.registers.general[REGISTER_FP];
}

static ALWAYS_INLINE void v8_set_frame_pointer(struct walk *w, u64 value)
{
	w->stack.registers.general[REGISTER_FP] = value;
}

/* The interpreter saves its offset in the frame only before it calls. */
static ALWAYS_INLINE void v8_note_interpreter_registers(struct walk *w)
{
	const struct registers *registers = &w->stack.registers;

	v8_state(w)->live_bytecode =
		registers->interrupted ? registers->general[V8_BYTECODE_REGISTER] : 0;
	v8_state(w)->live_offset = registers->general[V8_OFFSET_REGISTER];
}

/* TurboFan moves SP past the first four words of a frame, and writes the upper two afterwards. */
static ALWAYS_INLINE void v8_skip_unwritten_words(struct walk *w)
{
	u64 *general = w->stack.registers.general;

	if (w->stack.registers.interrupted && general[REGISTER_FP] - general[REGISTER_SP] == 32 &&
	    read_u32(w, w->stack.registers.pc) == V8_STORE_FUNCTION_AND_CONTEXT)
		general[REGISTER_SP] = general[REGISTER_FP];
}

/* A builtin may call without a frame. It then saves the link register alone. */
static ALWAYS_INLINE bool v8_may_be_at_edge(struct walk *w)
{
	return w->stack.registers.interrupted || v8_state(w)->is_embedded;
}

/* A call pushes nothing. */
static ALWAYS_INLINE bool v8_return_is_on_top(__attribute__((unused)) struct walk *w)
{
	return false;
}

/*
 * v8_frame_edge clears the link register unless that holds the way back. If it does, the
 * return_slot is only the word below the caller's SP.
 */
static ALWAYS_INLINE bool v8_has_link(const struct walk *w)
{
	return w->stack.registers.general[REGISTER_LR];
}

static ALWAYS_INLINE u64 v8_return_address(struct walk *w, u64 slot)
{
	return v8_has_link(w) ? link_register(w) : window_u64(w, 0, slot);
}

/*
 * Generated code preserves no register but FP. Where C++ calls it, it saves the rest above its
 * frame, so the caller's SP is only known to be no lower than this.
 */
static ALWAYS_INLINE int v8_return(struct walk *w, u64 pc, u64 sp)
{
	lose_high_registers(w);
	w->stack.registers.guessed_sp = sp;
	return native_return(w, pc, sp);
}
