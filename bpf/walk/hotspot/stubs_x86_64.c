/*
 * Stubs and adapters. Few say how large their frames are, and a stack is full of stale return
 * addresses, so one is believed only if the call before it leads to this blob.
 */
#include "walk/hotspot/hotspot.h"

enum {
	/* Room for every register, vectors too. */
	MAX_STUB_FRAME_BYTES = 4096,
	MAX_SEARCHED_WORDS = MAX_STUB_FRAME_BYTES / 8,
	/* The call stub's code lies within this of the return address in it. */
	CALL_STUB_BYTES = 256,
};

/* call rel32, or mov r10, imm64; call r10. */
WALKER int hotspot_calls_blob(struct walk *w, u64 pc)
{
	if (!w || !hotspot_in_code(w, pc))
		return false;

	u64 code = hotspot_code_at(w, pc - 8), target = 0;

	if (code_begins(code >> 40, 0x41ffd2, 3))
		target = hotspot_code_at(w, pc - 11);
	else if (code_begins(code >> 24, 0xe8, 1))
		target = pc + (s32)(code >> 32);
	return target - hotspot_state(w)->blob < hotspot_blob_get(w, hotspot_at(w)->blob_bytes);
}

static ALWAYS_INLINE int try_next_slot(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 word = hotspot_stack_word(w, state->cursor);

	if (hotspot_in_code(w, word) && hotspot_calls_blob(w, word)) {
		hotspot_return_by(w, state->cursor);
		return STEP_DONE;
	}
	state->cursor += 8;
	return w->fault ? STEP_DONE : STEP_ON;
}

DEFINE_LOOP(search_slots, try_next_slot)

/* The ways into Java from native code: JavaCalls' stub, and those of the foreign function API. */
static ALWAYS_INLINE bool is_called_from_native(struct walk *w)
{
	u64 name = hotspot_code_at(w, hotspot_blob_get(w, hotspot_at(w)->blob_name));

	return w->stack.registers.pc + CALL_STUB_BYTES - hotspot_state(w)->call_stub_return <
		       2 * CALL_STUB_BYTES ||
	       code_begins(name, 0x757063616c6c, 6); /* "upcall" */
}

WALKER int hotspot_try_frame_pointer(struct walk *w)
{
	if (!w)
		return false;

	u64 bp = hotspot_register(w, REGISTER_BP);

	if (bp - hotspot_register(w, REGISTER_SP) > MAX_STUB_FRAME_BYTES)
		return false;

	u64 pc = hotspot_stack_word(w, bp + 8);

	if (hotspot_in_code(w, pc) ? !hotspot_calls_blob(w, pc) : !is_called_from_native(w))
		return false;
	return hotspot_return_from_frame(w, bp + 8);
}

/* Dispatch stubs and adapters are reached by jumps and indirect calls, and have no frame. */
WALKER int hotspot_try_no_frame(struct walk *w)
{
	if (!w)
		return false;

	u64 sp = hotspot_register(w, REGISTER_SP);
	u64 top = hotspot_stack_word(w, sp);

	if (hotspot_find_sender(w))
		return true;
	return (hotspot_in_interpreter(w, top) || ends_in_call(hotspot_code_at(w, top - 8))) &&
	       hotspot_return_by(w, sp);
}

WALKER int hotspot_locate_stub(struct walk *w)
{
	if (!w)
		return 0;

	struct hotspot_state *state = hotspot_state(w);
	u64 sp = hotspot_register(w, REGISTER_SP);
	s64 words = (s32)hotspot_blob_get(w, hotspot_at(w)->blob_frame_words);
	bool interrupted = w->stack.registers.interrupted;

	state->frame = HOTSPOT_IN_STUB;
	if (hotspot_leave_continuation_stub(w) || hotspot_try_frame_pointer(w))
		return 0;
	if (words > 0 && !interrupted)
		return hotspot_return_from_frame(w, sp + words * 8 - 8);
	if (words <= 0 && interrupted && hotspot_try_no_frame(w))
		return 0;
	state->cursor = sp;
	search_slots(w, MAX_SEARCHED_WORDS);
	return 0;
}
