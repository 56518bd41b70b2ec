#include "walk/reuse.h"

enum {
	/* The walk catches up with any others at its next steps. */
	MAX_PASSED_STEPS = 4
};

WALKER int reuse_open(struct walk *w, u32 kind, u64 key, u64 leaf_position, u32 max_frames)
{
	if (!w)
		return false;

	u32 tid = w->stack.thread.tid;

	w->reuse = (struct reuse){
		.key = ENV_IN_KERNEL && key ? hash_pair(w->generation, key, tid) : 0,
		.leaf_position = leaf_position,
		.next_position = NO_POSITION,
		.kept_index = tid % KEPT_THREADS * REUSE_KINDS + kind,
		.frame_limit = w->frame_count + max_frames,
		.reused_frames = w->reuse.reused_frames,
	};
	return w->reuse.key && kept_run(w)->key == w->reuse.key;
}

WALKER int reuse_try_join(struct walk *w, u64 position, u64 state)
{
	if (!w)
		return false;

	struct reuse *reuse = &w->reuse;

	for (u32 i = 0; i < MAX_PASSED_STEPS && reuse->next_position < position; i++) {
		reuse->held_frames -= kept_step(w, reuse->held_steps--)->frames;
		reuse->next_position =
			reuse->held_steps ? kept_step(w, reuse->held_steps)->position : NO_POSITION;
	}
	if (!reuse->held_steps || reuse->next_position != position ||
	    kept_step(w, reuse->held_steps)->state != state ||
	    w->frame_count + reuse->held_frames >= reuse->frame_limit)
		return false;
	reuse->has_joined = true;
	return true;
}

/* Puts this walk's steps and frames before the ones that held. */
static ALWAYS_INLINE void keep_noted(struct walk *w)
{
	const struct reuse *reuse = &w->reuse;
	struct kept_run *kept = kept_run(w);
	u64 steps = opaque(reuse->noted_steps), frames = opaque(reuse->noted_frames);
	u64 first_step = opaque(KEPT_STEPS - reuse->held_steps - steps);
	u64 first_frame = opaque(KEPT_STEPS - reuse->held_frames - frames);
	u64 pushed_at = opaque(w->frame_count - frames);

	kept->key = reuse->key;
	kept->step_count = reuse->held_steps;
	if (steps > NOTED_STEPS || frames > NOTED_STEPS || first_step >= KEPT_STEPS ||
	    first_frame >= KEPT_STEPS || pushed_at > FRAME_ROOM - NOTED_STEPS)
		return;
	kept->step_count += steps;
	env_copy_items(&kept->steps[first_step], w->noted, steps);
	env_copy_items(&kept->frames[first_frame], &w->frames[pushed_at], frames);
}

static ALWAYS_INLINE void push_held(struct walk *w)
{
	u64 frames = opaque(w->reuse.held_frames), at = opaque(w->frame_count);

	if (!frames || frames > KEPT_STEPS || at > FRAME_ROOM - KEPT_STEPS)
		return;
	env_copy_items(&w->frames[at],
		       &kept_run(w)->frames[bounded(KEPT_STEPS - frames, KEPT_STEPS)], frames);
	w->frame_count += frames;
	w->reuse.reused_frames += frames;
}

WALKER int reuse_end(struct walk *w)
{
	if (!w || !w->reuse.key)
		return 0;
	if (!w->reuse.has_joined)
		w->reuse.held_steps = w->reuse.held_frames = 0;
	keep_noted(w);
	push_held(w);
	return 0;
}
