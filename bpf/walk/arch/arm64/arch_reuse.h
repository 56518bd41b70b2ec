/* The native steps that can be reused: those that follow from pc, SP, FP and two saved words. */
#pragma once

#include "walk/walk.h"

union step_detail {
	struct {
		/* From SP to the return address, and one more; 0 for the last step. */
		u32 return_words : 30;
		/* From there down to the saved FP, or 0. */
		u32 fp_words : 2;
	};
	u32 bits;
};

enum {
	MAX_REUSED_FRAME_BYTES = 1 << 24
};

/* Code may keep any value in FP. One that is beyond all the kept frames is the base of none. */
static ALWAYS_INLINE u64 as_frame_pointer(u64 fp, u64 sp)
{
	return fp - sp < (u64)KEPT_STEPS * MAX_REUSED_FRAME_BYTES ? fp : 0;
}

/* The rule's anchor, from the value of its register. */
static ALWAYS_INLINE u64 anchor_address(union unwind_rule rule, u64 base)
{
	return rule.anchor_is_from_cfa ? base + 8ULL * rule.offset - 8ULL * rule.anchor_words
				       : base + 8ULL * rule.anchor_words;
}

static ALWAYS_INLINE u64 step_state(const struct walk *w)
{
	const u64 *general = w->stack.registers.general;

	return hash_pair(w->runtime.place.file, w->stack.registers.pc,
			 as_frame_pointer(general[REGISTER_FP], general[REGISTER_SP]));
}

/* False if a step by this rule cannot be reused. */
static ALWAYS_INLINE bool describe_step(const struct walk *w, union unwind_rule rule, u32 *detail)
{
	const u64 *general = w->stack.registers.general;
	u64 base = rule.reg == REGISTER_FP ? general[REGISTER_FP] : general[REGISTER_SP];
	u64 bytes = anchor_address(rule, base) - general[REGISTER_SP];

	*detail = 0;
	if (rule.kind == RULE_END)
		return true;
	*detail = (union step_detail){ { bytes / 8 + 1, rule.frame_pointer % FP_LOST } }.bits;
	return rule.kind == RULE_REGISTER && (rule.reg == REGISTER_SP || rule.reg == REGISTER_FP) &&
	       !rule.returns_by_link && general[REGISTER_SP] != w->stack.registers.guessed_sp &&
	       bytes < MAX_REUSED_FRAME_BYTES && bytes % 8 == 0 &&
	       base - general[REGISTER_SP] < MAX_REUSED_FRAME_BYTES;
}

static ALWAYS_INLINE u64 step_digest(struct walk *w, u64 sp, u32 detail_bits)
{
	union step_detail detail = { .bits = detail_bits };
	u64 anchor = sp + 8ULL * detail.return_words - 8;

	if (!detail_bits)
		return 0;

	u64 fp = window_u64(w, 0, anchor - 8ULL * detail.fp_words);

	return hash_pair(0, as_frame_pointer(fp, sp), window_u64(w, 0, anchor));
}
