/* Looks into a thread's wait. A runtime that has waits of its own is a row in wait.c. */
#pragma once

#include "arch_system_calls.h"
#include "walk/walk.h"

/*
 * Fills in w->wait, for the thread whose registers are in w->stack and have not been unwound. The
 * state is what the kernel alone says. The walk is bound to the process's runtime, if it has one.
 */
int inspect_wait(struct walk *w, u32 state, s64 call, u32 flags);

/* Each corrects w->wait, and adds what only its runtime knows. */
int python_inspect_wait(struct walk *w);
int hotspot_inspect_wait(struct walk *w);
int ruby_inspect_wait(struct walk *w);
/* The same for an rb_thread_t, whether or not a native thread runs it. */
int ruby_inspect_thread(struct walk *w, u64 thread);

/*
 * After an inspection, goes through the queue for the thread's GVL from its end, if the runtime
 * puts sleeping threads there. Start with 0; 0 is the end.
 */
u64 ruby_queued_before(struct walk *w, u64 thread);
