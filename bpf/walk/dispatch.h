/*
 * The order of a walk: native frames first, which show the runtimes, and then each runtime's. It
 * is all inlined, which leaves the walkers as many as possible of the 8 levels of calls.
 */
#pragma once

#include "walk/reuse.h"
#include "walk/runtimes.h"

#define UNBOUND_ROW(KIND, prefix, name, type, hue, parts, ...)                                     \
	if ((parts)&HAS_UNBOUND_CODE && step == NOT_GENERATED)                                     \
		step = prefix##_step_unbound(w);

static ALWAYS_INLINE int native_turn(struct walk *w)
{
	int step = native_step(w);

	if (step != STEP_IN_NO_FILE)
		return step;
	step = ask_runtime(HAS_GENERATED_CODE, NOT_GENERATED, step_generated, w);
	if (step != NOT_GENERATED)
		return step;
	/* The next turn asks that one. */
	if (w->hints[0].file && walk_bind_next_hint(w))
		return STEP_ON;
	if (!w->runtime.place.file) {
		RUNTIMES(UNBOUND_ROW)
	}
	return step == NOT_GENERATED ? native_step_anonymous(w) : step;
}

DEFINE_LOOP(repeat_native_turn, native_turn)

/* The native run alone, from wherever the registers are. */
static ALWAYS_INLINE void walk_native_run(struct walk *w)
{
	u32 first = w->frame_count;

	w->stack.native_end = END_TRUNCATED;
	native_begin(w);
	repeat_native_turn(w, MAX_NATIVE_FRAMES);
	if (w->stack.native_end == END_WHOLE)
		reuse_end(w);
	w->stack.native_count = w->frame_count - first;
}

/* False if the stack has no such run. */
static ALWAYS_INLINE bool turn_to_run(struct walk *w, u32 index)
{
	return w->runs_bound >> index & 1 &&
	       (w->runtime.index == index || walk_resume_runtime(w, index));
}

/* All but the kernel's run. The caller has set w->hints. It ends bound to the innermost runtime. */
static ALWAYS_INLINE void walk_user_stack(struct walk *w)
{
	walk_native_run(w);
	/* A whole native stack that never enters a runtime has no frames of it. */
	for (u32 i = 0; i < MAX_RUNTIMES && w->stack.native_end != END_WHOLE; i++)
		walk_bind_runtime(w, w->hints[i].address);
	for (u32 i = 0; i < MAX_RUNTIMES && turn_to_run(w, i); i++)
		walk_end_run(w, ask_runtime(HAS_FRAMES, END_WHOLE, walk, w));
	turn_to_run(w, 0);
}
