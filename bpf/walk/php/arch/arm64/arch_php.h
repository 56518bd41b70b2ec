/* PHP's registers, fibers and generated code on arm64. */
#pragma once

enum {
	/* Among the PRESERVED_REGISTERS, X27 holds the interpreter's frame and X28 its op. */
	PHP_LOOP_FRAME = 8,
	PHP_LOOP_OP = 9,
	PHP_STAT_BYTES = 128,
	/* In what jump_fcontext saves, LR follows FP. */
	PHP_FIRST_SAVED_PC = 0x98,
	PHP_LAST_SAVED_PC = PHP_FIRST_SAVED_PC,
};

/* Gives an enum step, or NOT_GENERATED if the code is not a compiled pattern. */
int php_step_out_of_pattern(struct walk *w);
/* The function that the JIT's code has called, or 0. */
u64 php_jit_callee(struct walk *w);

static ALWAYS_INLINE void php_set_frame_pointer(struct walk *w, u64 value)
{
	w->stack.registers.general[REGISTER_FP] = value;
}
