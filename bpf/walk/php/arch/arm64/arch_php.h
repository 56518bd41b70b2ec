/* PHP's registers, fibers and generated code on arm64. */
#pragma once

#include "arch_step.h"

enum {
	/* Among the PRESERVED_REGISTERS, X27 holds the interpreter's frame and X28 its op. */
	PHP_LOOP_FRAME = 8,
	PHP_LOOP_OP = 9,
	PHP_STAT_BYTES = 128,
	/* Of what jump_fcontext saves. */
	PHP_SAVED_FP = 0x90,
	PHP_SAVED_LR = 0x98,
	PHP_SAVED_BYTES = 0xb0,
};

/* Gives an enum step, or NOT_GENERATED if the code is not a compiled pattern. */
int php_step_out_of_pattern(struct walk *w);
/* The function that the JIT's code has called, or 0. */
u64 php_jit_callee(struct walk *w);

/*
 * make_fcontext has no frame. It gets the registers that jump_fcontext saved, so that the next step
 * returns to that one's caller.
 */
static ALWAYS_INLINE void php_return_to_context(struct walk *w, u64 saved)
{
	struct registers *registers = &w->stack.registers;
	u64 pc = without_signature(registers, read_u64(w, saved + PHP_SAVED_LR));
	bool is_switch = php_code_holds(w, &php_layout(w)->fiber_switch, pc);

	lose_high_registers(w);
	registers->general[REGISTER_FP] = is_switch ? read_u64(w, saved + PHP_SAVED_FP) : 0;
	registers->general[REGISTER_LR] = pc;
	registers->general[REGISTER_SP] = saved + PHP_SAVED_BYTES;
	registers->linked_pc = is_switch ? registers->pc : 0;
}
