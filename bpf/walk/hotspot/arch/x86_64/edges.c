/* How much of a fixed-size frame exists, going by the instructions that build and remove it. */
#include "walk/hotspot/hotspot.h"

enum {
	/* How far code goes on between making its frame and declaring it complete. */
	MAX_BARRIER_BYTES = 48,
	/* What builds an OSR method's frame: a stack bang, a push and a subtraction. */
	OSR_PROLOGUE_BYTES = 18,
};

/* Either push rbp; sub rsp, or sub rsp; mov [rsp+n], rbp. Checks come before and after. */
static ALWAYS_INLINE int prologue_progress(struct walk *w, u64 start)
{
	u64 sp = hotspot_register(w, REGISTER_SP), bp = hotspot_register(w, REGISTER_BP);
	u64 code = hotspot_code_at(w, w->stack.registers.pc);
	u64 behind = w->stack.registers.pc - start;

	if (code_begins(code, 0x48896c24, 4) || code_begins(code, 0x4889ac24, 4) ||
	    code_begins(code, 0x48892c24, 4))
		return BP_NOT_SAVED;
	behind = behind < MAX_BARRIER_BYTES ? behind : MAX_BARRIER_BYTES;
	if (hotspot_look_back(w, SUBTRACT_BYTE_FROM_SP, 3, behind) ||
	    hotspot_look_back(w, SUBTRACT_FROM_SP, 3, behind))
		return FRAME_BUILT;
	return bp == sp || bp == hotspot_stack_word(w, sp) ? BP_PUSHED : NO_FRAME;
}

/* A safepoint poll, or in a native method's wrapper a check for an exception, and then ret. */
static ALWAYS_INLINE bool is_on_way_out(u64 code)
{
	bool branches = code_begins(code, 0x0f87, 2) || code_begins(code, 0x0f85, 2); /* ja, jne */

	return code_begins(code, 0xc3, 1) || (branches && code_begins(code >> 48, 0xc3, 1)) ||
	       code_begins(code, 0x493ba7, 3) || /* cmp rsp, [r15+n] */
	       code_begins(code, 0x493b67, 3) ||
	       code_begins(code, 0x418502c3, 4) || /* test [r10], eax; ret */
	       code_begins(code, 0x8500c3, 3);     /* test [rax], eax; ret */
}

static ALWAYS_INLINE bool has_just_removed_frame(struct walk *w, u64 pc, u64 code)
{
	u64 before = hotspot_code_at(w, pc - 8);

	/* leave; test byte [r15+n], 1 */
	if (code_begins(before >> 56, 0xc9, 1) && code_begins(code, 0x41f647, 3))
		return true;
	if (code_begins(code, 0x49837f, 3)) /* cmp [r15+n], 0, in its two lengths */
		return is_on_way_out(hotspot_code_at(w, pc + 5));
	if (code_begins(code, 0x49817f, 3))
		return is_on_way_out(hotspot_code_at(w, pc + 8));
	/* add rsp, n; pop rbp */
	return code_begins(before >> 56, 0x5d, 1) &&
	       (code_begins(before >> 24, 0x4883c4, 3) || code_begins(before, 0x4881c4, 3));
}

WALKER int hotspot_frame_progress(struct walk *w, u64 osr_entry)
{
	if (!w)
		return NO_FRAME;

	u64 pc = w->stack.registers.pc;
	bool in_osr_entry = pc - osr_entry < OSR_PROLOGUE_BYTES;

	if (in_osr_entry || hotspot_in_prologue(w, pc))
		return prologue_progress(w, in_osr_entry ? osr_entry
							 : hotspot_place(w, hotspot_at(w)->code));

	u64 code = hotspot_code_at(w, pc);

	if (code_begins(code, 0x5d, 1)) /* pop rbp */
		return BP_PUSHED;
	return is_on_way_out(code) || has_just_removed_frame(w, pc, code) ? NO_FRAME : FRAME_BUILT;
}

WALKER int hotspot_return_from_unbuilt(struct walk *w, u32 progress, u64 words)
{
	if (!w)
		return false;

	u64 sp = hotspot_register(w, REGISTER_SP);

	if (progress == BP_PUSHED)
		return hotspot_return_from_frame(w, sp + 8);
	return hotspot_return_by(w, progress == NO_FRAME ? sp : sp + words * 8 - 8);
}
