/* What the native walk knows of x86-64: calls, frames and signal frames. */
#include "walk/step.h"

enum {
	/* A frame pointer further than this from the stack pointer is something else. */
	MAX_FRAME_BYTES = 1 << 20,
	/* In a PLT entry, the first byte after its push. */
	PLT_PUSH_END = 11,
	/* uc_mcontext in the kernel's struct ucontext, and rip in that. */
	SIGNAL_REGISTERS = 40,
	SIGNAL_PC = SIGNAL_REGISTERS + REGISTER_COUNT * 8,
};

ALWAYS_INLINE int follows_call(struct walk *w, u64 address)
{
	u64 code = 0;

	if (!w)
		return false;
	/* A forked child's code is not paged in until it runs. */
	if (!env_read(w, &code, sizeof(code), address - sizeof(code)))
		return true;
	return ends_in_call(code);
}

/* Few walks want these registers, so they are not read until then. */
static ALWAYS_INLINE void spill_high_registers(struct walk *w, u64 which, u64 first)
{
	u64 *general = w->stack.registers.general;
	u64 stride = opaque(first ? 8 : 0);

	w->stack.registers.spilled |= which;
	/* Without branches, which the verifier would follow one by one. */
	for (u32 i = HIGH_REGISTERS; i--;) {
		u64 saved = opaque(-(which >> i & 1));

		general[REGISTER_R12 + i] = (first & saved) | (general[REGISTER_R12 + i] & ~saved);
		first -= stride & saved;
	}
}

WALKER u64 preserved_register(struct walk *w, u32 index)
{
	if (!w)
		return 0;

	const struct registers *registers = &w->stack.registers;

	if (index < PRESERVED_REGISTERS - HIGH_REGISTERS)
		return registers->general[index ? REGISTER_BP : REGISTER_BX];

	u64 high = bounded(index - (PRESERVED_REGISTERS - HIGH_REGISTERS), HIGH_REGISTERS);
	u64 value = registers->general[REGISTER_R12 + high];

	return value && registers->spilled >> high & 1 ? window_peek(w, 0, value) : value;
}

WALKER int is_return_address(struct walk *w, u64 address)
{
	return w && walk_find_mapping(w, address - 1) && w->mapping.executable &&
	       follows_call(w, address);
}

WALKER int step_by_frame_pointer(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	u64 *general = w->stack.registers.general;
	u64 bp = general[REGISTER_BP];

	if (bp - general[REGISTER_SP] > MAX_FRAME_BYTES)
		return native_end(w, END_NO_UNWIND_INFO);

	u64 pc = stack_word(w, bp + 8);

	if (!is_return_address(w, pc))
		return native_end(w, END_NO_UNWIND_INFO);
	general[REGISTER_BP] = stack_word(w, bp);
	general[REGISTER_BX] = 0;
	spill_high_registers(w, (1 << HIGH_REGISTERS) - 1, 0);
	return native_return(w, pc, bp + 16);
}

static inline int step_out_of_stub(struct walk *w)
{
	u64 sp = w->stack.registers.general[REGISTER_SP];

	if (w->stack.registers.interrupted) {
		u64 pc = stack_word(w, sp);

		if (is_return_address(w, pc))
			return native_return(w, pc, sp + 8);
	}
	return step_by_frame_pointer(w);
}

WALKER int step_into_context(struct walk *w, u64 context)
{
	/* The registers of struct sigcontext, a hex digit each, the first lowest. */
	const u64 order = 0x72013645fedcba98;

	if (!w)
		return STEP_DONE;

	struct registers *registers = &w->stack.registers;

	for (u32 i = 0; i < REGISTER_COUNT; i++)
		registers->general[order >> 4 * i & 0xf] =
			stack_word(w, context + SIGNAL_REGISTERS + 8 * i);
	registers->pc = stack_word(w, context + SIGNAL_PC);
	registers->spilled = 0;
	registers->interrupted = true;
	registers->in_system_call = false;
	return w->fault ? native_end(w, END_UNREADABLE_STACK) : STEP_ON;
}

static ALWAYS_INLINE u64 restore(struct walk *w, u32 reg, s64 saved, u64 cfa)
{
	if (saved < 0)
		return stack_word(w, cfa + saved * 8);
	if (saved == SAVED_AT_FRAME_POINTER)
		return stack_word(w, w->stack.registers.general[REGISTER_BP]);
	return saved == SAVED_NOWHERE ? w->stack.registers.general[reg] : 0;
}

static ALWAYS_INLINE void restore_registers(struct walk *w, union unwind_rule rule, u64 cfa)
{
	u64 *general = w->stack.registers.general;

	general[REGISTER_BX] = restore(w, REGISTER_BX, rule.saved_bx, cfa);
	general[REGISTER_BP] = restore(w, REGISTER_BP, rule.saved_bp, cfa);
	if (rule.pushed)
		spill_high_registers(w, rule.pushed,
				     rule.pushed_from ? cfa - 8 * rule.pushed_from : 0);
}

WALKER int step_by_cfa(struct walk *w, u64 rule_bits)
{
	if (!w)
		return STEP_DONE;

	union unwind_rule rule = { .bits = rule_bits };
	struct registers *registers = &w->stack.registers;
	u64 sp = registers->general[REGISTER_SP];
	u64 base = registers->general[bounded(rule.reg, REGISTER_COUNT)];
	u64 cfa = base + rule.offset;

	if (!registers->interrupted && rule.reg != REGISTER_SP && rule.reg != REGISTER_BP &&
	    rule.reg != REGISTER_BX)
		return native_end(w, END_UNSUPPORTED_RULE);
	if (rule.kind == RULE_RETURN_IN_REGISTER)
		return native_return(w, base, sp + rule.offset);
	if (rule.kind == RULE_PLT)
		cfa += registers->pc % 16 >= PLT_PUSH_END ? 8 : 0;
	else if (rule.kind != RULE_REGISTER)
		cfa = stack_word(w, cfa) + (rule.kind == RULE_LOAD_PLUS_8 ? 8 : 0);
	if (cfa <= sp)
		return native_end(w, END_UNREADABLE_STACK);
	restore_registers(w, rule, cfa);

	u64 pc = stack_word(w, cfa - 8);

	/* Coroutine libraries begin a stack with a null return address. */
	if (!pc && !w->fault)
		return native_end(w, END_WHOLE);
	return native_return(w, pc, cfa);
}

/*
 * A scratch register still has the value that it had at the sample. That is the caller's too where
 * a rule names it: assembly keeps its frame there only across subroutines that leave it alone.
 */
static ALWAYS_INLINE u64 register_value(struct walk *w, u32 reg)
{
	if (reg >= REGISTER_R12)
		return preserved_register(w, PRESERVED_REGISTERS - (REGISTER_COUNT - reg));
	return w->stack.registers.general[bounded(reg, REGISTER_COUNT)];
}

static ALWAYS_INLINE u64 cfa_by_formula(struct walk *w, u32 reg, s32 formula_bits)
{
	union cfa_formula formula = { .bits = formula_bits };
	u64 address = register_value(w, reg) + formula.displacement;

	if (formula.has_index)
		address += 8 * register_value(w, formula.index);
	return formula.loads ? stack_word(w, address) + 8ULL * formula.addend_words : address;
}

static ALWAYS_INLINE int step_checked(struct walk *w, u64 rule_bits)
{
	union unwind_rule rule = { .bits = rule_bits };
	u64 cfa = cfa_by_formula(w, rule.reg, rule.offset);

	if (!(union cfa_formula){ .bits = rule.offset }.changes_stack &&
	    cfa - 8 - w->stack.registers.general[REGISTER_SP] > MAX_FRAME_BYTES)
		return native_end(w, w->fault ? END_UNREADABLE_STACK : END_UNSUPPORTED_RULE);
	restore_registers(w, rule, cfa);
	return return_if_called(w, stack_word(w, cfa - 8), cfa);
}

static ALWAYS_INLINE int step_out_of_clone(struct walk *w, s32 depth)
{
	const struct registers *registers = &w->stack.registers;
	u64 slot = registers->general[REGISTER_SP] + depth;

	if (!registers->interrupted)
		return native_end(w, END_UNSUPPORTED_RULE);
	if (!registers->general[REGISTER_AX])
		return native_end(w, END_WHOLE);
	return return_if_called(w, stack_word(w, slot), slot + 8);
}

WALKER int step_by_rule(struct walk *w, u64 rule_bits)
{
	if (!w)
		return STEP_DONE;

	const u64 *general = w->stack.registers.general;

	switch ((union unwind_rule){ .bits = rule_bits }.kind) {
	case RULE_REGISTER:
	case RULE_LOAD:
	case RULE_LOAD_PLUS_8:
	case RULE_PLT:
	case RULE_RETURN_IN_REGISTER:
		return step_by_cfa(w, rule_bits);
	case RULE_CHECKED:
		return step_checked(w, rule_bits);
	case RULE_GO:
		return step_in_go(w, rule_bits);
	case RULE_NONE:
		return step_by_frame_pointer(w);
	case RULE_STUB:
		return step_out_of_stub(w);
	case RULE_SIGNAL:
		return step_into_context(w, general[REGISTER_SP]);
	case RULE_CONTEXT:
		return step_into_context(w, general[REGISTER_DX]);
	case RULE_RESUME:
		return step_to_stopped_frame(w, stack_word(w, general[REGISTER_SP]),
					     general[REGISTER_SP] + 8);
	case RULE_CLONE:
		return step_out_of_clone(w, (union unwind_rule){ .bits = rule_bits }.offset);
	case RULE_END:
		return native_end(w, END_WHOLE);
	default:
		return native_end(w, END_UNSUPPORTED_RULE);
	}
}
