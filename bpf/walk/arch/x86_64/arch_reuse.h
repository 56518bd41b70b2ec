/* The native steps that can be reused: those that follow from pc, SP, BP and two saved words. */
#pragma once

#include "walk/walk.h"

union step_detail {
	struct {
		/* From SP to the CFA; 0 for the last step, which reads nothing. */
		u32 frame_words : 24;
		/* From the CFA down to the saved BP, or else to the return address. */
		u32 bp_words : 8;
	};
	u32 bits;
};

enum {
	MAX_REUSED_FRAME_BYTES = 1 << 24
};

/* Most code keeps any value in BP. One that is beyond all the kept frames is the base of none. */
static ALWAYS_INLINE u64 as_frame_pointer(u64 bp, u64 sp)
{
	return bp - sp < (u64)KEPT_STEPS * MAX_REUSED_FRAME_BYTES ? bp : 0;
}

static ALWAYS_INLINE u64 step_state(const struct walk *w)
{
	const u64 *general = w->stack.registers.general;

	return hash_pair(w->runtime.place.file, w->stack.registers.pc,
			 as_frame_pointer(general[REGISTER_BP], general[REGISTER_SP]));
}

/* False if a step by this rule cannot be reused. */
static ALWAYS_INLINE bool describe_step(const struct walk *w, union unwind_rule rule, u32 *detail)
{
	const u64 *general = w->stack.registers.general;
	u64 base = rule.reg == REGISTER_BP ? general[REGISTER_BP] : general[REGISTER_SP];
	u64 bytes = base + rule.offset - general[REGISTER_SP];

	*detail = 0;
	if (rule.kind == RULE_END)
		return true;
	*detail = (union step_detail){ { bytes / 8, rule.saved_bp < 0 ? -rule.saved_bp : 1 } }.bits;
	return rule.kind == RULE_REGISTER && (rule.reg == REGISTER_SP || rule.reg == REGISTER_BP) &&
	       rule.saved_bp != SAVED_AT_FRAME_POINTER && bytes - 1 < MAX_REUSED_FRAME_BYTES &&
	       bytes % 8 == 0 && base - general[REGISTER_SP] < MAX_REUSED_FRAME_BYTES;
}

static ALWAYS_INLINE u64 step_digest(struct walk *w, u64 sp, u32 detail_bits)
{
	union step_detail detail = { .bits = detail_bits };
	u64 cfa = sp + 8ULL * detail.frame_words;

	if (!detail_bits)
		return 0;

	u64 bp = window_u64(w, 0, cfa - 8ULL * detail.bp_words);

	return hash_pair(0, as_frame_pointer(bp, sp), window_u64(w, 0, cfa - 8));
}
