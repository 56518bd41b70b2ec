/*
 * The order of a walk: native frames first, which show the runtime, and then that runtime's. It is
 * all inlined, which leaves the walkers as many as possible of the 8 levels of calls.
 */
#pragma once

#include "walk/runtimes.h"

static ALWAYS_INLINE int native_turn(struct walk *w)
{
	int step = native_step(w);

	if (step != STEP_IN_NO_FILE)
		return step;
	step = walk_bind_runtime(w, w->stack.runtime_address) ? step_generated_code(w)
							      : hotspot_step_unbound(w);
	return step == NOT_GENERATED ? native_step_anonymous(w) : step;
}

DEFINE_LOOP(repeat_native_turn, native_turn)

/* The native run alone, from wherever the registers are. */
static ALWAYS_INLINE void walk_native_run(struct walk *w, u64 hint)
{
	u32 first = w->frame_count;

	w->stack.runtime_address = hint;
	w->stack.native_end = END_TRUNCATED;
	repeat_native_turn(w, MAX_NATIVE_FRAMES);
	w->stack.native_count = w->frame_count - first;
}

/* The native and the language run. hint is an address in the process's runtime, or 0. */
static ALWAYS_INLINE void walk_user_stack(struct walk *w, u64 hint)
{
	walk_native_run(w, hint);
	/* A whole native stack that never enters the runtime has no language frames. */
	if (w->stack.native_end != END_WHOLE)
		walk_bind_runtime(w, hint);
	if (!w->stack.runtime_file)
		return;

	u32 first = w->frame_count;

	w->stack.language_end = walk_language_run(w);
	w->stack.language_count = w->frame_count - first;
}
