/* Steps across Go's changes of stack. g is in X28, which C preserves. */
#include "walk/go.h"
#include "arch_step.h"

/* Any g of the thread leads to it. */
static ALWAYS_INLINE u64 go_thread(struct walk *w, u64 rule_bits __attribute__((unused)))
{
	return stack_word(w, preserved_register(w, GO_G - REGISTER_X19) + GO_G_M);
}

/* The SP from which the frame's depth counts. */
static ALWAYS_INLINE u64 own_sp(struct walk *w, union go_rule rule)
{
	struct registers *registers = &w->stack.registers;
	u64 sp = registers->general[REGISTER_SP], slot = sp + 8ULL * rule.slot_words;

	switch (rule.step) {
	case GO_SYSTEM_STACK:
		return stack_word(w, current_goroutine(w, rule) + GO_G_SCHED);
	case GO_CALL_OF_C:
		/* C may not have said where it kept the register. */
		registers->general[GO_G] = stack_word(w, slot);
		registers->spilled &= ~(1ULL << (GO_G - REGISTER_X19));
		return frame_that_called_c(w, registers->general[GO_G], stack_word(w, slot + 8));
	case GO_CALLBACK_ON_GOROUTINE:
	case GO_CALLBACK_ON_SYSTEM:
		return callback_frame(w, rule, sp, GO_CALLBACK_LINK);
	case GO_BY_FRAME_POINTER:
		return registers->general[REGISTER_FP] + 8;
	default:
		return sp;
	}
}

/* A function that asks for more stack has no frame yet, so its return address is needed too. */
static ALWAYS_INLINE int step_out_of_scheduler(struct walk *w, union go_rule rule)
{
	struct registers *registers = &w->stack.registers;
	u64 pc = link_register(w), sp = registers->general[REGISTER_SP];
	u64 link = registers->general[GO_MORESTACK_LINK];

	if (!rule.in_registers) {
		u64 goroutine = scheduled_goroutine(w, rule);

		/* The thread works for none. */
		if (!goroutine)
			return native_end(w, w->fault ? END_UNREADABLE_STACK : END_WHOLE);
		sp = stack_word(w, goroutine + GO_G_SCHED);
		pc = stack_word(w, goroutine + GO_G_SCHED + GO_GOBUF_PC);
		link = stack_word(w, goroutine + GO_G_SCHED + 8ULL * rule.link_words);
	} else if (!registers->interrupted) {
		return native_end(w, END_UNSUPPORTED_RULE);
	}
	registers->general[REGISTER_LR] = link;
	registers->linked_pc = link ? pc : 0;
	return return_if_called(w, pc, sp);
}

/* g is already the goroutine that is to go on. Of its sched, gogo clears all but the pc. */
static ALWAYS_INLINE int step_to_resumed(struct walk *w, union go_rule rule)
{
	u64 *general = w->stack.registers.general;
	u64 sched = preserved_register(w, GO_G - REGISTER_X19) + GO_G_SCHED;
	u64 sp = general[REGISTER_SP];

	if (!rule.in_registers) {
		sp = stack_word(w, sched);
		general[REGISTER_LR] = stack_word(w, sched + 8ULL * rule.link_words);
	}
	return step_to_stopped_frame(w, stack_word(w, sched + GO_GOBUF_PC), sp);
}

WALKER int step_in_go(struct walk *w, u64 rule_bits)
{
	if (!w)
		return STEP_DONE;

	union go_rule rule = { .bits = rule_bits };
	struct registers *registers = &w->stack.registers;
	u64 *general = registers->general;

	if (rule.step == GO_SCHEDULER)
		return step_out_of_scheduler(w, rule);
	if (rule.step == GO_RESUME)
		return step_to_resumed(w, rule);
	if (!rule.depth_words && !has_link_register(registers))
		return native_end(w, END_UNSUPPORTED_RULE);
	registers->linked_pc = 0;
	if (rule.in_registers)
		return step_to_stopped_frame(w, general[GO_TEMPORARY], general[REGISTER_SP]);

	u64 sp = own_sp(w, rule), cfa = sp + 8ULL * rule.depth_words;
	u64 pc = rule.depth_words ? stack_word(w, sp) : link_register(w);

	general[REGISTER_FP] = 0;
	if (rule.step == GO_INJECTED) {
		general[REGISTER_LR] = stack_word(w, cfa);
		return step_to_stopped_frame(w, pc, cfa + GO_INJECTED_BYTES);
	}
	w->stack.go.has_moved_on |= rule.step == GO_NEXT_GOROUTINE;
	return return_if_called(w, pc, cfa);
}
