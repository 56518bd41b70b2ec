/* HotSpot's frames on arm64. It is a part of hotspot.h. */
#pragma once

/* As the folders of Java 8 name it. */
#define HOTSPOT_PROCESSOR "aarch64"

enum {
	/* The call stub keeps X19 this far below FP, and each next register a word lower. */
	CALL_STUB_X19 = 72,
};

/* ldr wzr, [Xn] */
static ALWAYS_INLINE bool is_safepoint_poll(u32 code)
{
	return (code & 0xfffffc1f) == 0xb940001f;
}

/* ldr Xt, [Xn, #constant], of that base. */
static ALWAYS_INLINE bool is_load_from(u32 code, u32 base)
{
	return (code & 0xffc00000) == 0xf9400000 && code_rn(code) == base;
}

/* It means something only in a frame that was interrupted. */
static ALWAYS_INLINE u64 hotspot_link(const struct walk *w)
{
	return without_signature(&w->stack.registers, hotspot_register(w, REGISTER_LR));
}

/* The SP that an interpreted caller had may be below ours. */
static ALWAYS_INLINE bool hotspot_return_to(struct walk *w, u64 link, u64 sp, u64 fp)
{
	u64 pc = without_signature(&w->stack.registers, link);
	u64 own_sp = hotspot_register(w, REGISTER_SP);

	return hotspot_set_caller(w, pc, sp < own_sp && hotspot_needs_no_sp(w, pc) ? own_sp : sp,
				  fp);
}

/* The rest is what the files outside this folder ask of a processor. */

enum {
	/* What a call puts on the stack. */
	CALL_WORDS = 0,
	HOTSPOT_FRAME_REGISTER = REGISTER_FP,
	/* Java code keeps its JavaThread there. */
	HOTSPOT_THREAD_REGISTER = REGISTER_X28,
	/* The oldest Java whose interpreter's frames are known. */
	HOTSPOT_OLDEST_VERSION = 11,
};

static ALWAYS_INLINE bool hotspot_follows_call(struct walk *w, u64 address)
{
	return is_call(hotspot_code_at(w, address - 8) >> 32);
}

/*
 * It is signed with -XX:UseBranchProtection, and by a native caller. The walk of a virtual thread
 * that is not mounted has no registers to say in which bits.
 */
static ALWAYS_INLINE u64 hotspot_saved_return(struct walk *w, u64 slot)
{
	return without_signature(&w->stack.registers, hotspot_stack_word(w, slot)) %
	       (1ULL << USER_ADDRESS_BITS);
}

/* It is not known above native code that has only a frame record to be left by. */
static ALWAYS_INLINE bool hotspot_knows_sp(const struct walk *w)
{
	return w->stack.registers.guessed_sp != hotspot_register(w, REGISTER_SP);
}

/* Those of a switch are into tables of code, and looking ahead follows them. */
static ALWAYS_INLINE bool is_at_computed_jump(__attribute__((unused)) struct walk *w)
{
	return false;
}

/* After a method's code lie the stubs and trampolines that its calls go through. */
static ALWAYS_INLINE bool hotspot_leave_call_stub(struct walk *w)
{
	u64 link = hotspot_link(w);

	return link - hotspot_state(w)->blob < hotspot_blob_get(w, hotspot_at(w)->blob_bytes) &&
	       hotspot_set_caller(w, link, hotspot_register(w, REGISTER_SP),
				  hotspot_register(w, REGISTER_FP));
}

/* Gives the registers other than SP and the pc what they hold in the caller. */
static ALWAYS_INLINE void hotspot_restore_registers(struct walk *w)
{
	const struct hotspot_state *state = hotspot_state(w);
	struct registers *registers = &w->stack.registers;
	u64 saved = registers->general[REGISTER_FP] - CALL_STUB_X19;
	/* A method preserves none. These are masks, since the verifier would follow each branch. */
	u64 by_call_stub = opaque(registers->pc == state->call_stub_return ? ~0ULL : 0);
	u64 by_stub =
		opaque(state->frame == HOTSPOT_IN_STUB && state->ahead.has_returned ? ~0ULL : 0);

	for (u64 i = 0; i < HIGH_REGISTERS; i++)
		registers->general[REGISTER_X19 + i] =
			((saved - 8 * i) & by_call_stub) |
			(register_ahead(&state->ahead, REGISTER_X19 + i) & by_stub);
	registers->spilled = by_call_stub % (1 << HIGH_REGISTERS);
	registers->general[REGISTER_FP] = state->caller.fp;
	registers->general[REGISTER_LR] = 0;
}

/* It begins ldr x8, [x28, #n]; mov sp, x8, where n is the offset of JavaThread::_cont_entry. */
static ALWAYS_INLINE bool hotspot_at_return_barrier(struct walk *w)
{
	u64 code = hotspot_code_at(w, w->stack.registers.pc);

	return is_load_from(code, HOTSPOT_THREAD_REGISTER) && code >> 32 == 0x9100011f;
}

/* Of JavaThread::_cont_entry, from the code of the return barrier. */
static ALWAYS_INLINE u32 hotspot_entry_offset(struct walk *w, u64 barrier)
{
	return 8 * code_field(read_u32(w, barrier), 10, 12);
}
