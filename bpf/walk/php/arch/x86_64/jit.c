/* The frames of opcache's JIT and of PCRE's compiled patterns on x86-64. */
#include "walk/php/php.h"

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

enum {
	/* What the caller keeps below the arguments. */
	MAX_SPILLED_WORDS = 16,
	/* The registers that it pushes, a hex digit each, the first lowest: BX, R15 to R13, BP. */
	PUSH_ORDER = 0x6def3,
	/* The JIT pushes most, all the registers, as it leaves a trace. */
	MAX_PUSHED_WORDS = 40,
};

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
	u64 saved_bp = slot - 8 * PHP_PATTERN_PUSHES, base = slot + 8;
	union unwind_rule rule = { .bits = unwind_rule_at(
					   w, mapping_offset(&w->mapping, read_u64(w, slot) - 1)) };

	if (rule.reg != REGISTER_SP)
		base = saved_bp < general[REGISTER_SP] ? general[REGISTER_BP]
						       : read_u64(w, saved_bp);

	u64 next = read_u64(w, base + rule.offset - 8);

	return walk_find_mapping(w, next - 1) && w->mapping.executable && follows_call(w, next);
}

WALKER u64 php_slot_below_arguments(struct walk *w, u64 address)
{
	if (!w)
		return 0;

	u64 sp = w->stack.registers.general[REGISTER_SP], slot = address - 8;

	if (!php_are_pattern_arguments(w, address, sp))
		return 0;
	for (u32 i = 0; i < MAX_SPILLED_WORDS && slot >= sp; i++, slot -= 8)
		if (php_ends_pointer_call(w, slot) && php_leads_on(w, slot))
			return slot;
	return 0;
}

WALKER int php_pop_registers(struct walk *w, u64 slot)
{
	if (!w)
		return 0;

	struct registers *registers = &w->stack.registers;

	/* One that lies below SP has not been pushed yet, or has been popped. */
	for (u32 i = 0; i < PHP_PATTERN_PUSHES && (slot -= 8) >= registers->general[REGISTER_SP];
	     i++)
		registers->general[PUSH_ORDER >> 4 * i & 0xf] = read_u64(w, slot);
	/* Only R12 can still be where a callee saved it. */
	registers->spilled &= 1;
	return 0;
}

/* The loop's own stack pointer is the JIT's, less what that has pushed. */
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
