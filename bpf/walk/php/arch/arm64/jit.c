/* The frames of opcache's JIT and of PCRE's compiled patterns on arm64. */
#include "arch_instructions.h"
#include "arch_reuse.h"
#include "walk/php/php.h"

enum {
	/* movz, and movk for each other part of an address. */
	MAX_MOVES = 4,
	/* A stub of the JIT makes one, and so does all its code if the loop calls each op's. */
	MAX_JIT_RECORDS = 2,
	/* The JIT pushes most, all the registers, as it leaves a trace. */
	MAX_JIT_BYTES = 4096,
	/* A pattern's argument gets from X0 to this register by way of X19. It preserves those
	 * above by leaving them alone. */
	ARGUMENTS_REGISTER = 23,
};

/*
 * Whether the address is in a file, which is then in w->mapping, after a call through a pointer.
 * That is how the interpreter and a compiled pattern are both called.
 */
static ALWAYS_INLINE bool ends_pointer_call(struct walk *w, u64 address)
{
	return walk_find_mapping(w, address - 1) && w->mapping.executable &&
	       w->mapping.file != NO_FILE &&
	       is_indirect_call(read_u32(w, address - INSTRUCTION_BYTES));
}

/* The stack pointer of the frame that has this FP, and goes on at that pc in w->mapping; or 0. */
static ALWAYS_INLINE u64 stack_pointer_of(struct walk *w, u64 pc, u64 fp)
{
	if (!w->mapping.info.has_table)
		return 0;

	union unwind_rule rule = { .bits = unwind_rule_at(w, mapping_offset(&w->mapping, pc - 1)) };

	return rule.kind == RULE_REGISTER && rule.reg == REGISTER_SP &&
			       rule.frame_pointer == FP_SAVED
		       ? fp + 8 - anchor_address(rule, 0)
		       : 0;
}

/* Whether the thread was stopped in the last two instructions: add sp, sp, #SIZE; ret */
static ALWAYS_INLINE bool is_leaving(struct walk *w)
{
	u64 pc = w->stack.registers.pc;

	return is_return(read_u32(w, pc)) || is_return(read_u32(w, pc + INSTRUCTION_BYTES));
}

/* The arguments are in the frame of the pattern's caller, or of that one's. */
static ALWAYS_INLINE bool has_arguments_above(struct walk *w, u64 sp)
{
	const struct registers *registers = &w->stack.registers;

	return php_are_pattern_arguments(
		       w, preserved_register(w, ARGUMENTS_REGISTER - REGISTER_X19), sp) ||
	       (registers->interrupted &&
		(php_are_pattern_arguments(w, registers->general[REGISTER_X19], sp) ||
		 php_are_pattern_arguments(w, registers->general[REGISTER_X0], sp)));
}

/*
 * A compiled pattern has a frame record, at the bottom of a frame of any size. While it is making
 * that or has left it, the link register has a return address that the record at FP has not.
 */
WALKER int php_step_out_of_pattern(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	struct registers *registers = &w->stack.registers;
	u64 fp = registers->general[REGISTER_FP], pc = saved_return_address(w, fp + 8);
	bool has_frame = !registers->interrupted || link_register(w) == pc ||
			 !ends_pointer_call(w, link_register(w));

	if (has_frame)
		fp = stack_word(w, fp);
	else
		pc = link_register(w);
	if (w->fault || !ends_pointer_call(w, pc))
		return NOT_GENERATED;

	/* If the caller keeps no frame pointer, this is too high for the arguments. */
	u64 sp = stack_pointer_of(w, pc, fp) ?: registers->general[REGISTER_SP];

	if (sp - registers->general[REGISTER_SP] > PHP_MAX_PATTERN_BYTES ||
	    !(has_arguments_above(w, sp) || (!has_frame && is_leaving(w))))
		return NOT_GENERATED;
	w->fault = false;
	walk_push(w, RAW_GENERATED, NO_FILE, 0);
	for (u32 reg = REGISTER_X19; reg <= ARGUMENTS_REGISTER; reg++)
		registers->general[reg] = 0;
	registers->general[REGISTER_FP] = fp;
	registers->guessed_sp = sp;
	return native_return(w, pc, sp);
}

/* It is near enough for bl, or its address has just been moved to a register. */
WALKER u64 php_jit_callee(struct walk *w)
{
	u32 code[MAX_MOVES + 1];

	if (!w || w->stack.registers.interrupted ||
	    !env_read(w, code, sizeof(code), w->stack.registers.pc - sizeof(code)))
		return 0;

	u32 call = code[MAX_MOVES];
	u64 target = 0;

	if (is_direct_call(call))
		return branch_target(call, w->stack.registers.pc - INSTRUCTION_BYTES);
	for (u32 i = 0; i < MAX_MOVES; i++)
		target = (is_move_constant(code[i]) || is_move_part(code[i])) &&
					 code_rd(code[i]) == code_rn(call)
				 ? constant_moved(code[i], target)
				 : 0;
	return target;
}

/* The JIT's code moves SP, but leaves FP at the loop's frame record or at one that leads to it. */
WALKER u64 php_find_loop_frame(struct walk *w)
{
	if (!w)
		return 0;

	struct registers *registers = &w->stack.registers;
	u64 sp = registers->general[REGISTER_SP], fp = registers->general[REGISTER_FP];

	for (u32 i = 0; i <= MAX_JIT_RECORDS && fp - sp < MAX_JIT_BYTES; i++) {
		u64 pc = saved_return_address(w, fp + 8);

		if (!php_code_holds(w, &php_layout(w)->loop, pc) && walk_find_mapping(w, pc - 1) &&
		    w->mapping.executable && w->mapping.file != NO_FILE) {
			registers->general[REGISTER_FP] = fp;
			registers->guessed_sp = sp;
			return is_indirect_call(read_u32(w, pc - INSTRUCTION_BYTES)) ? sp : 0;
		}
		fp = stack_word(w, fp);
	}
	return 0;
}
