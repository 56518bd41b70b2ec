/*
 * Successive walks of a thread share most of their root, so that is checked and not walked again.
 * Before a run is walked, the words that its last walk read are compared with the target's, from
 * the root on, up to the first step that differs. The walk then starts from the leaf as ever. Once
 * it comes to a step that still holds, in the state that it had there, the rest is copied.
 *
 * A walker calls the function of DEFINE_REUSE, then for each step reuse_joins and either reuse_note
 * or reuse_break, and reuse_end if the run was whole. A step's frame must follow from its digest,
 * its state, the key, and the digests of steps nearer to the root. Host walks reuse nothing.
 */
#pragma once

#include "walk/walk.h"

#define NO_POSITION (~0ULL)

enum {
	/* A turn of a loop costs more than the check of a step. */
	CHECKS_PER_TURN = 4
};

/* True if there are kept steps to check. */
int reuse_open(struct walk *w, u32 kind, u64 key, u64 leaf_position, u32 max_frames);
int reuse_try_join(struct walk *w, u64 position, u64 state);
/* Pushes the kept frames if the walk has joined them, and keeps the run for the next walk. */
int reuse_end(struct walk *w);

static ALWAYS_INLINE struct kept_run *kept_run(struct walk *w)
{
	return &w->kept[bounded(w->reuse.kept_index, REUSE_KINDS * KEPT_THREADS)];
}

/* Counting from 1 at the root. */
static ALWAYS_INLINE const struct kept_step *kept_step(struct walk *w, u64 number)
{
	return &kept_run(w)->steps[bounded(KEPT_STEPS - number, KEPT_STEPS)];
}

static ALWAYS_INLINE const struct kept_step *next_to_check(struct walk *w)
{
	const struct kept_step *step = kept_step(w, w->reuse.held_steps + 1);

	return w->reuse.held_steps < kept_run(w)->step_count &&
			       step->position >= w->reuse.leaf_position
		       ? step
		       : NULL;
}

static ALWAYS_INLINE void note_held(struct walk *w, const struct kept_step *step)
{
	w->reuse.held_steps++;
	w->reuse.held_frames += step->frames;
	w->reuse.next_position = step->position;
}

/*
 * Defines name(w, key, leaf_position, max_frames), which begins a run. The key stands for all that
 * gives the words their meaning, or is 0. digest_of(w, position, detail) reads a step's words.
 */
#define DEFINE_REUSE(name, kind, digest_of)                                                        \
	WALKER int name##_check(struct walk *w)                                                    \
	{                                                                                          \
		if (!w)                                                                            \
			return STEP_DONE;                                                          \
		for (u32 i = 0; i < CHECKS_PER_TURN; i++) {                                        \
			const struct kept_step *step = next_to_check(w);                           \
                                                                                                   \
			if (!step || digest_of(w, step->position, step->detail) != step->digest || \
			    w->fault)                                                              \
				return STEP_DONE;                                                  \
			note_held(w, step);                                                        \
		}                                                                                  \
		return STEP_ON;                                                                    \
	}                                                                                          \
	DEFINE_LOOP(name##_checks, name##_check)                                                   \
	static ALWAYS_INLINE void name(struct walk *w, u64 key, u64 leaf_position, u32 max_frames) \
	{                                                                                          \
		w->fault = false;                                                                  \
		if (reuse_open(w, kind, key, leaf_position, max_frames))                           \
			name##_checks(w, KEPT_STEPS / CHECKS_PER_TURN);                            \
		w->fault = false;                                                                  \
	}

/* True if the step that is about to be taken, and all after it, are known. The run is then whole.
 */
static ALWAYS_INLINE bool reuse_joins(struct walk *w, u64 position, u64 state)
{
	return position >= w->reuse.next_position && reuse_try_join(w, position, state);
}

/* For a step that cannot be checked, or has other effects. It and those before it are not kept. */
static ALWAYS_INLINE void reuse_break(struct walk *w)
{
	w->reuse.noted_steps = w->reuse.noted_frames = 0;
}

static ALWAYS_INLINE void reuse_note(struct walk *w, struct kept_step step)
{
	if (w->reuse.noted_steps == NOTED_STEPS)
		reuse_break(w);
	w->noted[bounded(w->reuse.noted_steps++, NOTED_STEPS)] = step;
	w->reuse.noted_frames += step.frames;
}
