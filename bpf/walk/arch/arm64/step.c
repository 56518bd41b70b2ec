/* What the native walk knows of arm64: calls, frames and signal frames. */
#include "arch_instructions.h"
#include "arch_reuse.h"
#include "frame_record.h"

/* mov x8, #SYS_rt_sigreturn */
#define SET_SIGNAL_RETURN 0xd2801168U

enum {
	/* A frame pointer further than this from the stack pointer is something else. */
	MAX_FRAME_BYTES = 1 << 20,
	/* Nearer to a stub than this, the link register may be left from a call that it made. */
	MAX_STUB_BYTES = 512,
	/* Of a coroutine. */
	MAX_FIRST_FUNCTION_BYTES = 8192,
	/* The ucontext in the kernel's struct rt_sigframe, and X0 and pc in that. */
	SIGNAL_CONTEXT = 128,
	CONTEXT_REGISTERS = 184,
	CONTEXT_PC = CONTEXT_REGISTERS + REGISTER_COUNT * 8,
};

ALWAYS_INLINE int follows_call(struct walk *w, u64 address)
{
	u32 code[2] = { 0 };

	if (!w || address % INSTRUCTION_BYTES)
		return false;
	/* A forked child's code is not paged in until it runs. */
	if (!env_read(w, code, sizeof(code), address - INSTRUCTION_BYTES))
		return true;
	/* The kernel has a signal handler return to such code. */
	return is_call(code[0]) || code[1] == SET_SIGNAL_RETURN;
}

/* Few walks want these registers, so they are not read until then. */
static ALWAYS_INLINE void spill_high_registers(struct walk *w, union unwind_rule rule, u64 anchor)
{
	u64 *general = w->stack.registers.general;
	u64 which = rule.saved, placed = opaque((1ULL << rule.placed) - 1);
	u64 place = anchor + 8 * (s64)rule.first_words,
	    stride = opaque(8 - 16ULL * rule.descending);

	w->stack.registers.spilled |= which;
	/* Without branches, which the verifier would follow one by one. */
	for (u32 i = 0; i < HIGH_REGISTERS; i++, place += stride) {
		u64 saved = opaque(-(which >> i & 1)), known = opaque(-(placed >> i & 1));

		general[REGISTER_X19 + i] =
			(place & known & saved) | (general[REGISTER_X19 + i] & ~saved);
	}
}

/* X19 to X28, and then FP. */
WALKER u64 preserved_register(struct walk *w, u32 index)
{
	if (!w)
		return 0;

	const struct registers *registers = &w->stack.registers;
	u64 value = registers->general[bounded(REGISTER_X19 + index, REGISTER_COUNT)];

	return value && registers->spilled >> index % REGISTER_COUNT & 1 ? window_peek(w, 0, value)
									 : value;
}

WALKER int is_return_address(struct walk *w, u64 address)
{
	return w && walk_find_mapping(w, address - 1) && w->mapping.executable &&
	       follows_call(w, address);
}

/*
 * A frame record may lie anywhere in its frame, so it does not say where the caller's SP is. That
 * is left as the lowest that it can be.
 */
WALKER int step_by_frame_pointer(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	u64 *general = w->stack.registers.general;
	u64 fp = general[REGISTER_FP];

	if (fp - general[REGISTER_SP] > MAX_FRAME_BYTES)
		return native_end(w, END_NO_UNWIND_INFO);

	u64 pc = saved_return_address(w, fp + 8);

	if (!is_return_address(w, pc))
		return native_end(w, END_NO_UNWIND_INFO);
	general[REGISTER_FP] = stack_word(w, fp);
	lose_high_registers(w);
	w->stack.registers.guessed_sp = fp + 16;
	return native_return(w, pc, fp + 16);
}

static inline int step_out_of_stub(struct walk *w)
{
	const struct registers *registers = &w->stack.registers;
	u64 pc = unrecorded_return(w);
	bool has_no_frame = pc && pc - registers->pc + MAX_STUB_BYTES > 2ULL * MAX_STUB_BYTES &&
			    is_return_address(w, pc);

	w->fault = false;
	return has_no_frame ? native_return(w, pc, registers->general[REGISTER_SP])
			    : step_by_frame_pointer(w);
}

WALKER int step_into_context(struct walk *w, u64 context)
{
	if (!w)
		return STEP_DONE;

	struct registers *registers = &w->stack.registers;

	for (u32 i = 0; i < REGISTER_COUNT; i++)
		registers->general[i] = stack_word(w, context + CONTEXT_REGISTERS + 8 * i);
	registers->pc = stack_word(w, context + CONTEXT_PC);
	registers->spilled = registers->guessed_sp = 0;
	registers->interrupted = true;
	registers->in_system_call = false;
	return w->fault ? native_end(w, END_UNREADABLE_STACK) : STEP_ON;
}

/* The value of the rule's register, or 0 if that is not known in this frame. */
static ALWAYS_INLINE u64 base_of(struct walk *w, union unwind_rule rule)
{
	const struct registers *registers = &w->stack.registers;
	u64 value = registers->general[bounded(rule.reg, REGISTER_COUNT)];

	if (rule.reg == REGISTER_SP && value == registers->guessed_sp) {
		/* The frame's own record is where FP points, which gives SP back. */
		u64 found = registers->general[REGISTER_FP] + 8 - anchor_address(rule, 0);

		return rule.frame_pointer == FP_SAVED && found - value <= MAX_FRAME_BYTES ? found
											  : 0;
	}
	if (rule.reg >= REGISTER_FP || registers->interrupted)
		return value;
	return rule.reg >= REGISTER_X19 ? preserved_register(w, rule.reg - REGISTER_X19) : 0;
}

/*
 * Some coroutines are entered by a return, with a null FP. Their first function
 * then has its own address for a return address.
 */
static ALWAYS_INLINE bool returns_to_own_entry(struct walk *w, u64 pc)
{
	const struct registers *registers = &w->stack.registers;
	u32 code;

	return !registers->general[REGISTER_FP] && registers->pc - pc < MAX_FIRST_FUNCTION_BYTES &&
	       env_read(w, &code, sizeof(code), pc) && is_prologue(code);
}

WALKER int step_by_cfa(struct walk *w, u64 rule_bits)
{
	if (!w)
		return STEP_DONE;

	union unwind_rule rule = { .bits = rule_bits };
	struct registers *registers = &w->stack.registers;
	u64 base = base_of(w, rule), cfa = base + 8ULL * rule.offset;
	u64 anchor = anchor_address(rule, base);

	if (!base || (rule.returns_by_link && !has_link_register(registers)))
		return native_end(w, END_UNSUPPORTED_RULE);
	/* Only a function that has made no call can be without a frame. */
	if (cfa + rule.returns_by_link <= registers->general[REGISTER_SP])
		return native_end(w, END_UNREADABLE_STACK);
	if (rule.frame_pointer != FP_UNCHANGED)
		registers->general[REGISTER_FP] =
			rule.frame_pointer == FP_LOST
				? 0
				: stack_word(w, anchor - 8ULL * rule.frame_pointer);
	if (rule.saved)
		spill_high_registers(w, rule, anchor);

	u64 pc = rule.returns_by_link ? link_register(w) : saved_return_address(w, anchor);

	registers->linked_pc = 0;
	/* Coroutine libraries begin a stack with a null return address. */
	if (!w->fault && (!pc || (rule.frame_pointer != FP_LOST && returns_to_own_entry(w, pc))))
		return native_end(w, END_WHOLE);
	return native_return(w, pc, cfa);
}

static ALWAYS_INLINE int step_checked(struct walk *w, u64 rule_bits)
{
	const struct registers *registers = &w->stack.registers;
	u64 sp = registers->general[REGISTER_SP];

	if (step_by_cfa(w, rule_bits) != STEP_ON)
		return STEP_DONE;
	if (registers->general[REGISTER_SP] - sp > MAX_FRAME_BYTES)
		return native_end(w, END_UNSUPPORTED_RULE);
	return is_return_address(w, registers->pc) ? STEP_ON : native_end(w, END_NOT_CODE);
}

/* The kinds that take a register which only an interrupted frame has. */
static ALWAYS_INLINE int step_by_scratch_register(struct walk *w, union unwind_rule rule)
{
	const struct registers *registers = &w->stack.registers;
	u64 sp = registers->general[REGISTER_SP] + 8ULL * rule.offset;
	u64 pc =
		without_signature(registers, registers->general[bounded(rule.reg, REGISTER_COUNT)]);

	/* Assembly keeps a return address there only across subroutines that leave it alone. */
	if (rule.kind == RULE_RETURN_IN_REGISTER)
		return return_if_called(w, pc, sp);
	if (!registers->interrupted)
		return native_end(w, END_UNSUPPORTED_RULE);
	return registers->general[REGISTER_X0] ? return_if_called(w, link_register(w), sp)
					       : native_end(w, END_WHOLE);
}

WALKER int step_by_rule(struct walk *w, u64 rule_bits)
{
	if (!w)
		return STEP_DONE;

	union unwind_rule rule = { .bits = rule_bits };
	const u64 *general = w->stack.registers.general;

	switch (rule.kind) {
	case RULE_REGISTER:
		return step_by_cfa(w, rule_bits);
	case RULE_CHECKED:
		return step_checked(w, rule_bits);
	case RULE_RETURN_IN_REGISTER:
	case RULE_CLONE:
		return step_by_scratch_register(w, rule);
	case RULE_GO:
		return step_in_go(w, rule_bits);
	case RULE_NONE:
		return step_by_frame_pointer(w);
	case RULE_STUB:
		return step_out_of_stub(w);
	case RULE_SIGNAL:
		return step_into_context(w, general[REGISTER_SP] + SIGNAL_CONTEXT);
	case RULE_CONTEXT:
		return step_into_context(w, general[REGISTER_X0]);
	case RULE_RESUME:
		return step_to_stopped_frame(w, general[REGISTER_X16], general[REGISTER_SP]);
	case RULE_BINDING:
		return return_if_called(w, link_register(w), general[REGISTER_SP] + 16);
	case RULE_END:
		return native_end(w, END_WHOLE);
	default:
		return native_end(w, END_UNSUPPORTED_RULE);
	}
}
