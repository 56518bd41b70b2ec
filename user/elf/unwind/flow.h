/* Follows every path from one instruction, to learn the frame at each that it leads to. */
#pragma once

#include "elf/unwind/frame_state.h"

/* Whether the frame that was assumed at the start is the true one. */
enum verdict {
	/* No path returns, so nothing shows it. */
	FLOW_UNPROVED,
	/* Some path leaves the function, and each that does has taken its frame down. */
	FLOW_PROVED,
	FLOW_REFUTED,
};

enum {
	MAX_FLOW_STEPS = 1 << 14
};

struct flow_step {
	struct effect effect;
	/* Before the instruction, by whichever path. */
	struct frame_state state;
	bool is_pending;
};

/* Each struct flow_step, by address. Past a limit it gives none. */
GPtrArray *flow_follow(const struct code *code, u64 start, const struct frame_state *state);
/* It met a limit, or bytes that are no code. Its states then mean nothing. */
bool flow_is_cut_short(const GPtrArray *flow);
enum verdict flow_verdict(const GPtrArray *flow, const struct code *code);
/* Appends struct ruled_range, in order, for the instructions whose frame is known. */
void flow_add_rules(const GPtrArray *flow, enum frame_trust trust, GArray *rules);
