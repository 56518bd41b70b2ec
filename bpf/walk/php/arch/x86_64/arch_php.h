/* PHP's registers, fibers and generated code on x86-64. */
#pragma once

enum {
	/* Among the PRESERVED_REGISTERS, R14 holds the interpreter's frame and R15 its op. */
	PHP_LOOP_FRAME = 4,
	PHP_LOOP_OP = 5,
	PHP_STAT_BYTES = 144,
	/* In what jump_fcontext saves, pc follows BP. Its place depends on the version. */
	PHP_FIRST_SAVED_PC = 0x38,
	PHP_LAST_SAVED_PC = 0x48,
	/* How many registers a compiled pattern saves. */
	PHP_PATTERN_PUSHES = 5,
	PHP_CALL_NEAR = 0xe8,
};

/* Where a pattern's return address is, if the value is its argument; or 0. */
u64 php_slot_below_arguments(struct walk *w, u64 address);
/* Restores those that a pattern saved below that slot. */
int php_pop_registers(struct walk *w, u64 slot);

/* What jump_fcontext saved looks like a frame that has a frame pointer: the next step takes it. */
static ALWAYS_INLINE void php_return_to_context(struct walk *w, u64 saved)
{
	u64 *general = w->stack.registers.general;

	general[REGISTER_BP] = 0;
	for (u32 at = PHP_FIRST_SAVED_PC; at <= PHP_LAST_SAVED_PC && !general[REGISTER_BP]; at += 8)
		if (php_code_holds(w, &php_layout(w)->fiber_switch, read_u64(w, saved + at)))
			general[REGISTER_SP] = general[REGISTER_BP] = saved + at - 8;
}

/* How a pattern ends once it has popped BP: pop %r13; pop %r14; pop %r15; pop %rbx; ret */
#define PHP_LAST_CODE 0xc35b5f415e415d41ULL

/* Where the return address is, if the thread was stopped in PHP_LAST_CODE; or 0. */
static ALWAYS_INLINE u64 php_slot_at_exit(struct walk *w)
{
	const struct registers *registers = &w->stack.registers;
	u64 code = read_u64(w, registers->pc);

	for (u32 popped = 0; popped < PHP_PATTERN_PUSHES; popped++) {
		/* Each pop takes two bytes, but for the last. */
		u32 bits = 8 * (2 * popped - (popped == PHP_PATTERN_PUSHES - 1));

		if (code << bits == PHP_LAST_CODE >> bits << bits)
			return registers->general[REGISTER_SP] +
			       8ULL * (PHP_PATTERN_PUSHES - 1 - popped);
	}
	return 0;
}

/*
 * A compiled pattern has no frame pointer and a frame of any size. But it keeps its argument, which
 * points to the bottom of its caller's frame.
 */
static ALWAYS_INLINE int php_step_out_of_pattern(struct walk *w)
{
	struct registers *registers = &w->stack.registers;
	u64 slot = php_slot_below_arguments(w, registers->general[REGISTER_BP]);

	/* The argument gets to BP by way of these. */
	if (!slot && registers->interrupted)
		slot = php_slot_at_exit(w)
			       ?: php_slot_below_arguments(w, registers->general[REGISTER_BX])
			       ?: php_slot_below_arguments(w, registers->general[REGISTER_DI]);
	w->fault = false;
	if (!slot)
		return NOT_GENERATED;
	walk_push(w, RAW_GENERATED, NO_FILE, 0);
	php_pop_registers(w, slot);
	return native_return(w, window_u64(w, 0, slot), slot + 8);
}

/* The two ways in which the JIT calls a function, each as its last bytes. */
union php_jit_call {
	/* movabs $target, %rax; call *%rax */
	struct {
		u64 target;
		u16 opcode;
	} __attribute__((packed)) far;
	struct {
		u8 before[5];
		u8 opcode;
		s32 distance;
	} __attribute__((packed)) near;
};

static ALWAYS_INLINE u64 php_jit_callee(struct walk *w)
{
	u64 pc = w->stack.registers.pc;
	union php_jit_call call;

	if (w->stack.registers.interrupted || !env_read(w, &call, sizeof(call), pc - sizeof(call)))
		return 0;
	return call.near.opcode == PHP_CALL_NEAR ? pc + call.near.distance : call.far.target;
}
