/* HotSpot's frames on x86-64. It is a part of hotspot.h. */
#pragma once

/* As the folders of Java 8 name it. */
#define HOTSPOT_PROCESSOR "amd64"

enum {
	/* A sender's SP further off than the arguments and locals of most methods is not one. */
	MAX_LOCALS_BYTES = 2048,
	/* The barrier begins mov rsp, [r15+n], where n is the offset of JavaThread::_cont_entry. */
	LOAD_ENTRY = 0x498ba7,
	LOAD_ENTRY_BYTES = 3,
	MOVE_ADDRESS_BYTES = 10,
};

/* code.c */

/* Words that were pushed around a call to a stub, going by the code that takes them off again. */
u32 hotspot_pushed_words(struct walk *w, u64 pc);
/* How far before the pc these bytes of code last begin, up to the limit; or 0. */
u32 hotspot_look_back(struct walk *w, u64 pattern, u32 bytes, u32 limit);

/* The return address is in this slot, and the frame pointer is still the caller's. */
static ALWAYS_INLINE bool hotspot_return_by(struct walk *w, u64 slot)
{
	return hotspot_set_caller(w, hotspot_stack_word(w, slot), slot + 8,
				  hotspot_register(w, REGISTER_BP));
}

/* The rest is what the files outside this folder ask of a processor. */

enum {
	/* What a call puts on the stack. */
	CALL_WORDS = 1,
	HOTSPOT_FRAME_REGISTER = REGISTER_BP,
	/* Java code keeps its JavaThread there. */
	HOTSPOT_THREAD_REGISTER = REGISTER_R15,
	/* The oldest Java whose interpreter's frames are known. */
	HOTSPOT_OLDEST_VERSION = 8,
};

static ALWAYS_INLINE bool hotspot_follows_call(struct walk *w, u64 address)
{
	return ends_in_call(hotspot_code_at(w, address - 8));
}

static ALWAYS_INLINE u64 hotspot_saved_return(struct walk *w, u64 slot)
{
	return hotspot_stack_word(w, slot);
}

static ALWAYS_INLINE bool hotspot_knows_sp(__attribute__((unused)) const struct walk *w)
{
	return true;
}

/* Looking ahead has stopped at one. */
static ALWAYS_INLINE bool is_at_computed_jump(struct walk *w)
{
	return hotspot_state(w)->path.stop == AHEAD_DEAD_END &&
	       hotspot_state(w)->ahead.instruction.opcode == INDIRECT;
}

/* A call into the interpreter goes by way of a stub after the caller's code: mov rbx, n; jmp. */
static ALWAYS_INLINE bool hotspot_leave_call_stub(struct walk *w)
{
	u64 pc = w->stack.registers.pc;

	if (code_begins(hotspot_code_at(w, pc), 0xe9, 1))
		pc -= MOVE_ADDRESS_BYTES;
	return code_begins(hotspot_code_at(w, pc), 0x48bb, 2) &&
	       hotspot_return_by(w, hotspot_register(w, REGISTER_SP));
}

/* Gives the registers other than SP and the pc what they hold in the caller. */
static ALWAYS_INLINE void hotspot_restore_registers(struct walk *w)
{
	w->stack.registers.general[REGISTER_BP] = hotspot_state(w)->caller.fp;
	w->stack.registers.general[REGISTER_BX] = 0;
}

static ALWAYS_INLINE bool hotspot_at_return_barrier(struct walk *w)
{
	return code_begins(hotspot_code_at(w, w->stack.registers.pc), LOAD_ENTRY, LOAD_ENTRY_BYTES);
}

/* Of JavaThread::_cont_entry, from the code of the return barrier. */
static ALWAYS_INLINE u32 hotspot_entry_offset(struct walk *w, u64 barrier)
{
	return read_u32(w, barrier + LOAD_ENTRY_BYTES);
}
