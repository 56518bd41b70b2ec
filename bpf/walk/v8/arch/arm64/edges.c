/*
 * Whether code has a frame shows in what it does next with the link register. If it saves that or
 * returns by it, the register holds the way back and FP is the caller's. So the instructions are
 * followed from pc, past each conditional branch, until one of them settles it.
 */
#include "walk/v8/v8.h"

enum {
	/* Compiled code first tests whether it is still good, and jumps away if it is not. */
	MAX_BYTES_BEFORE_FRAME = 64,
	MAX_INSTRUCTIONS = MAX_BYTES_BEFORE_FRAME / INSTRUCTION_BYTES + 4,
	/* It tests much more before it makes its frame. */
	MAX_INTERPRETER_INSTRUCTIONS = 48,
};

/* brk */
static ALWAYS_INLINE bool is_trap(u32 code)
{
	return (code & 0xffe0001f) == 0xd4200000;
}

static ALWAYS_INLINE bool names(const struct memory_access *access, u32 reg)
{
	return !access->is_vector &&
	       (access->first == reg || (access->is_pair && access->second == reg));
}

static ALWAYS_INLINE int lose_link(struct walk *w)
{
	w->stack.registers.general[REGISTER_LR] = 0;
	return STEP_DONE;
}

/* The record that the code is making, if not 0, lies just below its caller's SP. */
static ALWAYS_INLINE u64 link_slot(const struct walk *w, u64 record)
{
	u64 sp = w->stack.registers.general[REGISTER_SP];

	return (record + V8_FRAME_END > sp ? record + V8_FRAME_END : sp) - 8;
}

static ALWAYS_INLINE int return_by_link(struct walk *w, u64 record)
{
	v8_state(w)->found = link_slot(w, record);
	return STEP_DONE;
}

/* The state's `at` is the stack pointer. Only a builtin that has no frame saves LR without FP. */
static ALWAYS_INLINE int follow_stack_access(struct walk *w, const struct memory_access *access)
{
	struct v8_state *state = v8_state(w);
	u64 address = state->at + access->offset;
	bool is_record = names(access, REGISTER_FP);

	state->at += access->moves_base;
	if (!names(access, REGISTER_LR))
		return access->is_load || v8_has_link(w) ? STEP_ON : STEP_DONE;
	if (!access->is_load)
		return v8_has_link(w) && (is_record || state->is_embedded)
			       ? return_by_link(w, is_record ? address : 0)
			       : lose_link(w);
	if (!is_record && state->is_embedded)
		state->found = address + (access->first == REGISTER_LR ? 0 : 8);
	return lose_link(w);
}

/* All but the interpreter's may also be the jump of a switch. */
static ALWAYS_INLINE int follow_indirect_jump(struct walk *w)
{
	const struct v8_state *state = v8_state(w);

	if (state->kind == V8_INTERPRETER)
		return return_by_link(w, 0);
	return state->kind == V8_OPTIMIZED &&
			       state->cursor - state->code_start <= MAX_BYTES_BEFORE_FRAME
		       ? STEP_ON
		       : STEP_DONE;
}

static ALWAYS_INLINE int follow_instruction(struct walk *w)
{
	struct v8_state *state = v8_state(w);
	u64 address = state->cursor;
	u32 code = read_u32(w, address);
	struct memory_access access;

	state->cursor += INSTRUCTION_BYTES;
	if (decode_access(code, &access) && access.base == REGISTER_SP)
		return follow_stack_access(w, &access);
	/* After a call, only what is popped at once can still be the way back. */
	if (!v8_has_link(w) || !code || is_trap(code))
		return STEP_DONE;
	if (is_call(code)) {
		lose_link(w);
		return STEP_ON;
	}
	if (is_return(code))
		return return_by_link(w, 0);
	if (is_add_constant(code) && code_rd(code) == REGISTER_FP && code_rn(code) == REGISTER_SP)
		return return_by_link(w, state->at + constant_added(code));
	if (is_indirect_jump(code))
		return follow_indirect_jump(w);
	if (is_direct_jump(code))
		state->cursor = branch_target(code, address);
	return registers_changed(code) & (1U << REGISTER_FP | 1U << REGISTER_LR) ? lose_link(w)
										 : STEP_ON;
}

DEFINE_LOOP(follow_instructions, follow_instruction)

WALKER u64 v8_frame_edge(struct walk *w)
{
	if (!w)
		return 0;

	struct v8_state *state = v8_state(w);

	if (!w->stack.registers.interrupted)
		lose_link(w);
	state->cursor = w->stack.registers.pc;
	state->at = w->stack.registers.general[REGISTER_SP];
	state->found = 0;
	follow_instructions(w, state->kind == V8_INTERPRETER ? MAX_INTERPRETER_INSTRUCTIONS
							     : MAX_INSTRUCTIONS);
	w->fault = false;
	return state->found;
}

/* A return address that is on the stack has been found by v8_frame_edge. */
WALKER int v8_find_return(struct walk *w)
{
	if (w && !v8_state(w)->return_slot && w->stack.registers.interrupted &&
	    v8_returns_to_function(w, link_register(w)))
		v8_state(w)->return_slot = link_slot(w, 0);
	return 0;
}
