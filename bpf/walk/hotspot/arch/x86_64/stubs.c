/*
 * Stubs and adapters. Few say how large their frames are, and a stack is full of stale return
 * addresses, so one that is searched for counts only if the call before it leads to this blob.
 */
#include "walk/hotspot/hotspot.h"

enum {
	/* Room for every register, vectors too. */
	MAX_STUB_FRAME_BYTES = 4096,
	MAX_SEARCHED_WORDS = MAX_STUB_FRAME_BYTES / 8,
	/* The call stub's code lies within this of the return address in it. */
	CALL_STUB_BYTES = 256,
	/* The rounds of a hash are unrolled. */
	MAX_STEPS_AHEAD = 4096,
	MAX_STOPS_AHEAD = 16,
	POP_RDX = 0x5a,
};

/* call rel32, or mov r10, imm64; call r10. */
static ALWAYS_INLINE int hotspot_calls_blob(struct walk *w, u64 pc)
{
	if (!hotspot_in_code(w, pc))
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

static ALWAYS_INLINE bool is_dispatch_stub(u64 name)
{
	return code_begins(name, TEXT_OF('v', 't', 'a', 'b'), 4) || /* vtable chunks */
	       code_begins(name, TEXT_OF('I', 'n', 'l', 'i'), 4);   /* InlineCacheBuffer */
}

/* Gives the first stop that is not a call. */
static ALWAYS_INLINE int look_past_calls(struct walk *w)
{
	int stop = AHEAD_MAY_BE_DESCRIBED;

	for (u32 i = 0; i < MAX_STOPS_AHEAD && stop == AHEAD_MAY_BE_DESCRIBED; i++)
		stop = hotspot_look_ahead(w);
	return stop;
}

/*
 * An adapter moves the arguments and the return address, and ends in a jump with that on top of the
 * stack. One that goes into the interpreter does so by RCX, and has its caller's SP in R13.
 */
static ALWAYS_INLINE int hotspot_leave_adapter(struct walk *w)
{
	const struct look_ahead *ahead = &hotspot_state(w)->ahead;

	hotspot_begin_look_ahead(w, MAX_STEPS_AHEAD);

	int stop = look_past_calls(w);
	bool is_computed = is_at_computed_jump(w);
	u64 sp = ahead->registers[CODED_SP] + 8, own_sp = hotspot_register(w, REGISTER_SP);
	u64 pc = hotspot_word_ahead(w, sp - 8);

	if ((!is_computed && stop != AHEAD_LEAVES) || !hotspot_is_return(w, pc))
		return false;
	if (is_computed && !ahead->instruction.in_memory && ahead->instruction.rm == CODED_CX)
		sp = ahead->registers[CODED_R13];
	if (hotspot_needs_no_sp(w, pc))
		sp = sp > own_sp ? sp : own_sp;
	return hotspot_set_caller(w, pc, sp, ahead->registers[CODED_BP]);
}

/* The ways into Java from native code: JavaCalls' stub, and those of the foreign function API. */
static ALWAYS_INLINE bool enters_java(struct walk *w, u64 name)
{
	return w->stack.registers.pc + CALL_STUB_BYTES - hotspot_state(w)->call_stub_return <
		       2 * CALL_STUB_BYTES ||
	       code_begins(name, TEXT_OF('u', 'p', 'c', 'a'), 4);
}

/*
 * The return address in the frame that RBP points to, or 0 if that cannot be the stub's. It may be
 * an older frame of the interpreter or the call stub, which begin with an address further up.
 */
static ALWAYS_INLINE u64 hotspot_framed_return(struct walk *w, u32 is_entry)
{
	u64 sp = hotspot_register(w, REGISTER_SP), bp = hotspot_register(w, REGISTER_BP);

	if (bp - sp > MAX_STUB_FRAME_BYTES ||
	    (!is_entry && bp > sp && hotspot_stack_word(w, bp - 8) - bp - 1 < MAX_LOCALS_BYTES))
		return 0;
	return hotspot_stack_word(w, bp + 8);
}

/* It was called from Java or from native code. */
static ALWAYS_INLINE bool is_any_return(struct walk *w, u64 pc)
{
	return hotspot_in_interpreter(w, pc) || hotspot_follows_call(w, pc);
}

static ALWAYS_INLINE bool try_slot(struct walk *w, u64 slot)
{
	return is_any_return(w, hotspot_stack_word(w, slot)) && hotspot_return_by(w, slot);
}

/* A stub that passes an exception on pops the return address into RDX, and jumps to a handler. */
static ALWAYS_INLINE bool passes_exception(struct walk *w)
{
	const struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 sp = ahead->registers[CODED_SP];

	if (!is_at_computed_jump(w) || ahead->moved_by != POP_RDX)
		return false;

	u64 pc = hotspot_word_ahead(w, sp - 8);

	return hotspot_is_return(w, pc) &&
	       hotspot_set_caller(w, pc, sp, ahead->registers[CODED_BP]);
}

/* Follows the stub's code to its end. */
WALKER int hotspot_run_out_of_stub(struct walk *w)
{
	if (!w)
		return false;

	struct hotspot_caller *caller = &hotspot_state(w)->caller;
	int stop = AHEAD_GOES_ON;

	hotspot_begin_look_ahead(w, MAX_STEPS_AHEAD);
	for (u32 i = 0; i < MAX_STOPS_AHEAD && stop != AHEAD_RETURNS; i++) {
		stop = hotspot_look_ahead(w);
		if (stop == AHEAD_LOST)
			return false;
		if (passes_exception(w))
			return true;
	}
	if (stop != AHEAD_RETURNS)
		return false;
	hotspot_return_ahead(w, 1);
	if (!is_any_return(w, caller->pc))
		caller->pc = 0;
	return caller->pc != 0;
}

/* For a stub that ends in a jump, at the instructions that make a frame pointer's frame. */
static ALWAYS_INLINE bool try_edge(struct walk *w)
{
	u64 code = hotspot_code_at(w, w->stack.registers.pc);
	u64 sp = hotspot_register(w, REGISTER_SP);

	if (code_begins(code, 0x55488bec, 4))
		return hotspot_return_by(w, sp);
	return code_begins(code, 0x488bec, 3) && hotspot_return_from_frame(w, sp + 8);
}

/* Each way is surer than the next, or as sure and quicker. */
static ALWAYS_INLINE bool find_caller(struct walk *w, bool is_entry)
{
	u64 sp = hotspot_register(w, REGISTER_SP), bp = hotspot_register(w, REGISTER_BP);
	s64 bytes = 8LL * (s32)hotspot_blob_get(w, hotspot_at(w)->blob_frame_words);
	u64 framed = hotspot_framed_return(w, is_entry);

	if (w->stack.registers.interrupted && try_edge(w))
		return true;
	if (!is_entry && hotspot_calls_blob(w, framed))
		return hotspot_return_from_frame(w, bp + 8);
	/* The barrier at a method's entry pushes -1 before it makes its frame. */
	if (framed == ~0ULL && hotspot_calls_blob(w, hotspot_stack_word(w, bp + 16)))
		return hotspot_set_caller(w, hotspot_stack_word(w, bp + 16), bp + 24,
					  hotspot_stack_word(w, bp));
	if (is_entry && framed && !hotspot_in_code(w, framed))
		return hotspot_return_from_frame(w, bp + 8);
	if (bytes > 0 && !w->stack.registers.interrupted)
		return hotspot_return_from_frame(w, sp + bytes - 8);
	if (hotspot_run_out_of_stub(w))
		return true;
	if (bytes <= 0 && try_slot(w, sp + 8 * hotspot_pushed_words(w, w->stack.registers.pc)))
		return true;
	framed = is_any_return(w, framed);
	hotspot_state(w)->cursor = sp;
	search_slots(w, framed ? (bp - sp) / 8 : MAX_SEARCHED_WORDS);
	if (hotspot_state(w)->caller.pc)
		return true;
	/* It was called through a register, or jumped to, or the call has been patched since. */
	return framed && (bytes <= 0 || bp < sp + bytes) && hotspot_return_from_frame(w, bp + 8);
}

WALKER int hotspot_locate_stub(struct walk *w)
{
	if (!w)
		return false;

	u64 name = hotspot_blob_name(w);

	hotspot_state(w)->frame = HOTSPOT_IN_STUB;
	/* These pass a call on by a jump, so the calls of older frames lead to them too. */
	if (hotspot_is_adapter(name))
		return hotspot_leave_adapter(w);
	if (is_dispatch_stub(name))
		return w->stack.registers.interrupted &&
		       try_slot(w, hotspot_register(w, REGISTER_SP));
	return hotspot_leave_continuation_stub(w) || find_caller(w, enters_java(w, name));
}
