/*
 * Frames of the template interpreter. While one is being built or removed, and in the entries that
 * make none, FP is still the caller's. The code that follows shows which it is.
 */
#include "walk/hotspot/interpreted.h"
#include "walk/hotspot/path.h"

/* From frame_aarch64.hpp, in bytes from the frame pointer. */
enum {
	FRAME_MIRROR = -48,
	FRAME_LOCALS = -64,
	FRAME_BCP = -72,
};

enum {
	BCP_REGISTER = 22,
	/* A method's entry, with a collector's barrier in it, and some paths that lead nowhere. */
	MAX_STEPS_AHEAD = 512,
};

static ALWAYS_INLINE int locate_whole_frame(struct walk *w, u64 fp)
{
	struct hotspot_state *state = hotspot_state(w);

	if (fp - hotspot_register(w, REGISTER_SP) > MAX_FRAME_BYTES)
		return 0;
	state->frame = HOTSPOT_INTERPRETED;
	state->bcp = hotspot_stack_word(w, fp + FRAME_BCP);
	state->mirror = hotspot_stack_word(w, fp + FRAME_MIRROR);
	state->method = hotspot_stack_word(w, fp + FRAME_METHOD);
	take_current_bcp(w, BCP_REGISTER);
	return_from_interpreted(w, fp, FRAME_LOCALS);
	/* A frame is built on its caller's operands, which may be above the SP that that one had.
	 */
	if (state->caller.sp < fp + 16)
		state->caller.sp = fp + 16;
	return 0;
}

static ALWAYS_INLINE int locate_frame_to_come(struct walk *w, u64 fp)
{
	is_entering(w, hotspot_word_ahead(w, fp + FRAME_METHOD));
	return hotspot_return_to(w, hotspot_word_ahead(w, fp + FRAME_RETURN),
				 hotspot_word_ahead(w, fp + FRAME_SENDER_SP),
				 hotspot_word_ahead(w, fp));
}

/* The interpreter calls a few routines of its own, and leaves LR as it is when it throws. */
static ALWAYS_INLINE bool returns_to_own_frame(struct walk *w)
{
	u64 pc = hotspot_state(w)->caller.pc;

	return hotspot_in_interpreter(w, pc) && hotspot_follows_call(w, pc);
}

static ALWAYS_INLINE u64 find_own_frame(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);

	state->blob = hotspot_find_blob(w, w->stack.registers.pc);

	int stop = hotspot_look_to_end(w, MAX_STEPS_AHEAD, REGISTER_LR);

	if (stop == AHEAD_RETURNS || stop == AHEAD_LEAVES) {
		hotspot_return_ahead(w, 0);
		if (!hotspot_in_code(w, state->caller.pc))
			state->caller.pc = 0;
		if (!returns_to_own_frame(w))
			return 0;
		state->caller.pc = 0;
	} else if (stop != AHEAD_IN_FRAME) {
		return 0;
	}
	return register_ahead(&state->ahead, REGISTER_FP);
}

WALKER int hotspot_locate_interpreted(struct walk *w)
{
	if (!w)
		return 0;
	if (is_calling_java(w))
		return locate_whole_frame(w, hotspot_register(w, REGISTER_FP));

	u64 fp = find_own_frame(w);

	if (!fp)
		return 0;
	/* The sender's SP is the last that is stored of what a walk needs. */
	return is_stored_ahead(w, fp + FRAME_SENDER_SP) ? locate_frame_to_come(w, fp)
							: locate_whole_frame(w, fp);
}
