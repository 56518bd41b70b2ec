/* Native unwinding through the code of opcache's JIT, and of the patterns that PCRE compiles. */
#include "walk/php/php.h"
#include "walk/runtimes.h"

/*
 * Whether the slot returns to a file, which is then in w->mapping, after a call through a pointer.
 * That is how the interpreter and a compiled pattern are both called.
 */
WALKER int php_ends_pointer_call(struct walk *w, u64 slot)
{
	if (!w)
		return false;

	u64 address = window_u64(w, 0, slot), code;

	return walk_find_mapping(w, address - 1) && w->mapping.executable &&
	       w->mapping.file != NO_FILE &&
	       env_read(w, &code, sizeof(code), address - sizeof(code)) &&
	       (indirect_call_at(code, 2) || indirect_call_at(code, 3) ||
		indirect_call_at(code, 6));
}

/* The start of PCRE's jit_arguments. */
struct pattern_arguments {
	u64 stack;
	u64 position;
	u64 begin;
	u64 end;
};

enum {
	MAX_FRAME_BYTES = 1 << 17,
	/* What the caller keeps below the arguments. */
	MAX_SPILLED_WORDS = 16,
	/* The registers that it pushes, a hex digit each, the first lowest: BX, R15 to R13, BP. */
	PUSH_ORDER = 0x6def3,
	PUSHES = 5,
};

/* How it ends once it has popped BP: pop %r13; pop %r14; pop %r15; pop %rbx; ret */
#define LAST_CODE 0xc35b5f415e415d41ULL

/*
 * The caller's frame may hold old return addresses, but those do not lead on to another. The slot's
 * own has just passed php_ends_pointer_call.
 */
WALKER int php_leads_on(struct walk *w, u64 slot)
{
	/* Without a table the walk will stop there, and be finished once the file has been read. */
	if (!w || !w->mapping.info.has_table)
		return true;

	const u64 *general = w->stack.registers.general;
	u64 saved_bp = slot - 8 * PUSHES, base = slot + 8;
	union unwind_rule rule = { .bits = unwind_rule_at(
					   w, mapping_offset(&w->mapping, read_u64(w, slot) - 1)) };

	if (rule.reg != REGISTER_SP)
		base = saved_bp < general[REGISTER_SP] ? general[REGISTER_BP]
						       : read_u64(w, saved_bp);

	u64 next = read_u64(w, base + rule.offset - 8);

	return walk_find_mapping(w, next - 1) && w->mapping.executable && follows_call(w, next);
}

/* Where the return address is, if the value is the argument; or 0. */
WALKER u64 php_slot_below_arguments(struct walk *w, u64 address)
{
	if (!w)
		return 0;

	u64 sp = w->stack.registers.general[REGISTER_SP], slot = address - 8;
	struct pattern_arguments arguments;

	if (address - sp > MAX_FRAME_BYTES ||
	    !env_read(w, &arguments, sizeof(arguments), address) || !arguments.begin ||
	    arguments.begin > arguments.position || arguments.position > arguments.end)
		return 0;
	for (u32 i = 0; i < MAX_SPILLED_WORDS && slot >= sp; i++, slot -= 8)
		if (php_ends_pointer_call(w, slot) && php_leads_on(w, slot))
			return slot;
	return 0;
}

/* Where the return address is, if the thread was stopped in LAST_CODE; or 0. */
static ALWAYS_INLINE u64 php_slot_at_exit(struct walk *w)
{
	const struct registers *registers = &w->stack.registers;
	u64 code = read_u64(w, registers->pc);

	for (u32 popped = 0; popped < PUSHES; popped++) {
		/* Each pop takes two bytes, but for the last. */
		u32 bits = 8 * (2 * popped - (popped == PUSHES - 1));

		if (code << bits == LAST_CODE >> bits << bits)
			return registers->general[REGISTER_SP] + 8ULL * (PUSHES - 1 - popped);
	}
	return 0;
}

WALKER int php_pop_registers(struct walk *w, u64 slot)
{
	if (!w)
		return 0;

	struct registers *registers = &w->stack.registers;

	/* One that lies below SP has not been pushed yet, or has been popped. */
	for (u32 i = 0; i < PUSHES && (slot -= 8) >= registers->general[REGISTER_SP]; i++)
		registers->general[PUSH_ORDER >> 4 * i & 0xf] = read_u64(w, slot);
	/* Only R12 can still be where a callee saved it. */
	registers->spilled &= 1;
	return 0;
}

/*
 * A compiled pattern has no frame pointer and a frame of any size. But it keeps its argument, which
 * points to the bottom of its caller's frame.
 */
static ALWAYS_INLINE int step_out_of_pattern(struct walk *w)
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
union jit_call {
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

enum {
	CALL_NEAR = 0xe8,
	/* The JIT pushes most, all the registers, as it leaves a trace. */
	MAX_PUSHED_WORDS = 40,
};

/* The JIT's code is the end of opcache's memory. While it is writable, they are one mapping. */
static ALWAYS_INLINE bool is_in_jit(struct walk *w)
{
	return php_find_opcache(w, w->mapping.start - w->mapping.executable);
}

/* A late sample can outlive its worker. What is no pattern is then taken for the JIT's code. */
static ALWAYS_INLINE bool has_ended(struct walk *w)
{
	return !ENV_IN_KERNEL && !env_read(w, w->scratch, sizeof(u64),
					   w->runtime.bias + php_layout(w)->executor.address);
}

static ALWAYS_INLINE u64 jit_callee(struct walk *w)
{
	u64 pc = w->stack.registers.pc;
	union jit_call call;

	if (w->stack.registers.interrupted || !env_read(w, &call, sizeof(call), pc - sizeof(call)))
		return 0;
	return call.near.opcode == CALL_NEAR ? pc + call.near.distance : call.far.target;
}

/* The loop's own stack pointer, which is the JIT's less what that has pushed; or 0. */
WALKER u64 php_find_loop_frame(struct walk *w)
{
	if (!w)
		return 0;
	u64 in_loop = w->runtime.bias + php_layout(w)->in_loop;
	u64 sp = w->stack.registers.general[REGISTER_SP];

	if (!walk_find_mapping(w, in_loop) || !w->mapping.info.has_table)
		return sp;

	union unwind_rule rule = { .bits = unwind_rule_at(
					   w, mapping_offset(&w->mapping, in_loop - 1)) };

	/* Where the loop has a frame pointer, the JIT leaves that alone. */
	if (rule.reg != REGISTER_SP)
		return sp;
	for (u32 i = 0; i < MAX_PUSHED_WORDS; i++, sp += 8)
		if (php_ends_pointer_call(w, sp + rule.offset - 8))
			return sp;
	return 0;
}

/* The loop jumps to the JIT's code, which runs in its frame. The walk goes on as if it had called.
 */
WALKER int php_step_generated(struct walk *w)
{
	if (!w)
		return STEP_DONE;
	if (!is_in_jit(w)) {
		int step = step_out_of_pattern(w);

		if (step != NOT_GENERATED || !has_ended(w))
			return step;
	}

	struct php_state *state = php_state(w);
	u64 sp = php_find_loop_frame(w);

	if (!state->running) {
		state->running = PHP_IN_JIT;
		state->jit_callee = jit_callee(w);
	}
	walk_push(w, RAW_GENERATED, w->runtime.place.file, 0);
	w->fault = !sp;
	return native_return(w, w->runtime.bias + php_layout(w)->in_loop, sp);
}
