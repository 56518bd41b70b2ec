/*
 * Steps across Go's changes of stack. The runtime's structures are read as stacks are, through the
 * window: a walk that is finished late then sees the sample's copy, and never a later goroutine.
 */
#include "go_rule.h"
#include "step.h"

/* 0 in a thread that Go does not know. */
static ALWAYS_INLINE u64 go_thread(struct walk *w, u64 rule_bits)
{
	union go_rule rule = { .bits = rule_bits };
	u64 place = rule.g_place;

	if (rule.g_in_got)
		place = read_u64(w, w->mapping.start - w->mapping.offset + place);

	u64 g = stack_word(w, w->stack.registers.thread_pointer + place);

	return g ? stack_word(w, g + GO_G_M) : 0;
}

static ALWAYS_INLINE u64 current_goroutine(struct walk *w, union go_rule rule)
{
	return stack_word(w, go_thread(w, rule.bits) + 8ULL * rule.curg_words);
}

/* Each callback keeps the place of the one before it at the bottom of its frame. */
static ALWAYS_INLINE u64 next_callback(struct walk *w, union go_rule rule)
{
	return w->stack.go.callback_sp
		       ?: stack_word(w,
				     stack_word(w, go_thread(w, rule.bits) + GO_M_G0) + GO_G_SCHED);
}

static ALWAYS_INLINE u64 callback_frame(struct walk *w, union go_rule rule, u64 sp)
{
	u64 next = next_callback(w, rule);

	if (rule.step == GO_CALLBACK_ON_GOROUTINE)
		sp = next;
	else
		w->fault = false; /* The thread may have no g yet. */
	if (sp == next)
		w->stack.go.callback_sp = stack_word(w, sp);
	return sp;
}

/* Not SP itself is kept, as a callback may move the goroutine's stack. */
static ALWAYS_INLINE u64 frame_that_called_c(struct walk *w, u64 slot)
{
	u64 depth = stack_word(w, slot), goroutine = stack_word(w, slot + 8);

	return stack_word(w, goroutine + GO_G_STACK_HI) - depth;
}

/* The SP from which the frame's depth counts. */
static ALWAYS_INLINE u64 own_sp(struct walk *w, union go_rule rule)
{
	u64 sp = w->stack.registers.general[REGISTER_SP];

	switch (rule.step) {
	case GO_SYSTEM_STACK:
		return stack_word(w, current_goroutine(w, rule) + GO_G_SCHED);
	case GO_CALL_OF_C:
		return frame_that_called_c(w, sp + 8ULL * rule.slot_words);
	case GO_CALLBACK_ON_GOROUTINE:
	case GO_CALLBACK_ON_SYSTEM:
		return callback_frame(w, rule, sp);
	default:
		return sp;
	}
}

static ALWAYS_INLINE int step_out_of_scheduler(struct walk *w, union go_rule rule)
{
	u64 goroutine = w->stack.go.has_moved_on ? 0 : current_goroutine(w, rule);

	/* The goroutine may be running elsewhere by now. The thread works for none. */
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
