/* Steps across Go's changes of stack. g is in thread-local storage. */
#include "walk/go.h"

static ALWAYS_INLINE u64 go_thread(struct walk *w, u64 rule_bits)
{
	union go_rule rule = { .bits = rule_bits };
	u64 place = rule.g_place;

	if (rule.g_in_got)
		place = read_u64(w, w->mapping.start - w->mapping.offset + place);

	u64 g = stack_word(w, w->stack.registers.thread_pointer + place);

	return g ? stack_word(w, g + GO_G_M) : 0;
}

/* The SP from which the frame's depth counts. */
static ALWAYS_INLINE u64 own_sp(struct walk *w, union go_rule rule)
{
	u64 sp = w->stack.registers.general[REGISTER_SP], slot = sp + 8ULL * rule.slot_words;

	switch (rule.step) {
	case GO_SYSTEM_STACK:
		return stack_word(w, current_goroutine(w, rule) + GO_G_SCHED);
	case GO_CALL_OF_C:
		return frame_that_called_c(w, stack_word(w, slot + 8), stack_word(w, slot));
	case GO_CALLBACK_ON_GOROUTINE:
	case GO_CALLBACK_ON_SYSTEM:
		return callback_frame(w, rule, sp, 0);
	default:
		return sp;
	}
}

static ALWAYS_INLINE int step_out_of_scheduler(struct walk *w, union go_rule rule)
{
	u64 goroutine = scheduled_goroutine(w, rule);

	/* The thread works for none. */
	if (!goroutine)
		return native_end(w, w->fault ? END_UNREADABLE_STACK : END_WHOLE);

	u64 sp = stack_word(w, goroutine + GO_G_SCHED);

	return return_if_called(w, stack_word(w, goroutine + GO_G_SCHED + GO_GOBUF_PC), sp);
}

WALKER int step_in_go(struct walk *w, u64 rule_bits)
{
	if (!w)
		return STEP_DONE;

	union go_rule rule = { .bits = rule_bits };
	u64 *general = w->stack.registers.general;
	u64 bx = general[REGISTER_BX];

	/* Go's functions preserve no register. */
	general[REGISTER_BX] = general[REGISTER_BP] = 0;
	if (rule.step == GO_SCHEDULER)
		return step_out_of_scheduler(w, rule);
	if (rule.step == GO_RESUME)
		return step_to_stopped_frame(
			w, rule.slot_words ? stack_word(w, bx + 8ULL * rule.slot_words) : bx,
			general[REGISTER_SP]);

	u64 cfa = own_sp(w, rule) + 8ULL * rule.depth_words + 8;
	u64 pc = stack_word(w, cfa - 8);

	if (rule.step == GO_INJECTED)
		return step_to_stopped_frame(w, pc, cfa);
	w->stack.go.has_moved_on |= rule.step == GO_NEXT_GOROUTINE;
	return return_if_called(w, pc, cfa);
}
