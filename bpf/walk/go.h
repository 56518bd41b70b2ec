/*
 * What each processor's steps in Go share. The runtime's structures are read as stacks are, through
 * the window: a walk that is finished late then sees the sample's copy, and never a later
 * goroutine.
 */
#pragma once

#include "go_rule.h"
#include "walk/step.h"

/* The processor's go.c defines it. 0 in a thread that Go does not know. */
static ALWAYS_INLINE u64 go_thread(struct walk *w, u64 rule_bits);

static ALWAYS_INLINE u64 current_goroutine(struct walk *w, union go_rule rule)
{
	return stack_word(w, go_thread(w, rule.bits) + 8ULL * rule.curg_words);
}

static ALWAYS_INLINE u64 next_callback(struct walk *w, union go_rule rule)
{
	return w->stack.go.callback_sp
		       ?: stack_word(w,
				     stack_word(w, go_thread(w, rule.bits) + GO_M_G0) + GO_G_SCHED);
}

/* Each callback keeps the place of the one before it, so many bytes above its SP. */
static ALWAYS_INLINE u64 callback_frame(struct walk *w, union go_rule rule, u64 sp, u64 link)
{
	u64 next = next_callback(w, rule);

	if (rule.step == GO_CALLBACK_ON_GOROUTINE)
		sp = next;
	else
		w->fault = false; /* The thread may have no g yet. */
	if (sp == next)
		w->stack.go.callback_sp = stack_word(w, sp + link);
	return sp;
}

/* The one that called the scheduler, or 0: it may be running elsewhere by now. */
static ALWAYS_INLINE u64 scheduled_goroutine(struct walk *w, union go_rule rule)
{
	return w->stack.go.has_moved_on ? 0 : current_goroutine(w, rule);
}

/* Not SP itself is kept, as a callback may move the goroutine's stack. */
static ALWAYS_INLINE u64 frame_that_called_c(struct walk *w, u64 goroutine, u64 distance)
{
	return stack_word(w, goroutine + GO_G_STACK_HI) - distance;
}
