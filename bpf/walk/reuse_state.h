/* What a slot keeps of earlier walks. reuse.h says how it is used. */
#pragma once

#include "raw_stack.h"

enum {
	/* Of a deeper run, those nearest to the root are kept. */
	KEPT_STEPS = 256,
	/* The most that one walk adds to them. */
	NOTED_STEPS = 128,
	/* For each slot. */
	KEPT_THREADS = 4,
};

enum reuse_kind {
	REUSE_NATIVE,
	REUSE_LANGUAGE,
	REUSE_KINDS,
};

struct kept_step {
	/* Where the frame is. It grows towards the root. */
	u64 position;
	/* A hash of what the walker brought to this step from the ones before. */
	u64 state;
	/* A hash of the words that the step read. */
	u64 digest;
	/* Whatever else it takes to find those words. */
	u32 detail;
	/* 0 or 1. */
	u32 frames;
};

/* The root end of a run, leaf first, at the ends of the arrays. */
struct kept_run {
	u64 key;
	u64 step_count;
	struct kept_step steps[KEPT_STEPS];
	struct raw_frame frames[KEPT_STEPS];
};

/* Of the run that is being walked. */
struct reuse {
	/* 0 if nothing is to be reused or kept. */
	u64 key;
	/* Of the walk's leaf, and of the nearest kept step that still holds, or ~0. */
	u64 leaf_position;
	u64 next_position;
	u32 kept_index;
	/* The walk may have up to this many frames. */
	u32 frame_limit;
	/* The kept steps, from the root, whose words have not changed. */
	u32 held_steps;
	u32 held_frames;
	/* The newest steps of this walk. */
	u32 noted_steps;
	u32 noted_frames;
	u32 has_joined;
	/* The runtime's observer has yet to see all that it needs. */
	u32 is_observed;
	/* Of all the walk's runs. */
	u64 reused_frames;
};
