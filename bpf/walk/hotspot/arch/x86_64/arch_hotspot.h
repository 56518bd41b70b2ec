/* HotSpot's frames on x86-64. It is the last part of hotspot.h. */
#pragma once

enum {
	/* A sender's SP further off than the arguments and locals of most methods is not one. */
	MAX_LOCALS_BYTES = 2048,
	/* The barrier begins mov rsp, [r15+n], where n is the offset of JavaThread::_cont_entry. */
	LOAD_ENTRY = 0x498ba7,
	LOAD_ENTRY_BYTES = 3,
};

/* code.c */

/* Words that were pushed around a call to a stub, going by the code that takes them off again. */
u32 hotspot_pushed_words(struct walk *w, u64 pc);
/* How far before the pc these bytes of code last begin, up to the limit; or 0. */
u32 hotspot_look_back(struct walk *w, u64 pattern, u32 bytes, u32 limit);

/* The interpreter calls by pushing the address of a return entry, and jumping. */
static ALWAYS_INLINE bool hotspot_is_return(struct walk *w, u64 address)
{
	return hotspot_in_code(w, address) && (hotspot_in_interpreter(w, address) ||
					       ends_in_call(hotspot_code_at(w, address - 8)));
}

/* The return address is in this slot, and the frame pointer is still the caller's. */
static ALWAYS_INLINE bool hotspot_return_by(struct walk *w, u64 slot)
{
	return hotspot_set_caller(w, hotspot_stack_word(w, slot), slot + 8,
				  hotspot_register(w, REGISTER_BP));
}

/* The caller's frame pointer was saved in the word below. */
static ALWAYS_INLINE bool hotspot_return_from_frame(struct walk *w, u64 slot)
{
	u64 bp = hotspot_stack_word(w, slot - 8);

	return hotspot_set_caller(w, hotspot_stack_word(w, slot), slot + 8, bp);
}

/* The rest is what the files outside this folder ask of a processor. */

enum {
	/* A chunk's last frame is followed by at most a frame pointer and a return address. */
	CHUNK_SLACK = 16,
	/* Java code keeps its JavaThread there. */
	HOTSPOT_THREAD_REGISTER = REGISTER_R15,
};

/* Locates the frame of the stub by which native code calls Java. */
static ALWAYS_INLINE bool hotspot_locate_call_stub(struct walk *w)
{
	return hotspot_return_from_frame(w, hotspot_register(w, REGISTER_BP) + 8);
}

/* Gives the registers other than SP and the pc what they hold in the caller. */
static ALWAYS_INLINE void hotspot_restore_registers(struct walk *w)
{
	w->stack.registers.general[REGISTER_BP] = hotspot_state(w)->caller.fp;
	w->stack.registers.general[REGISTER_BX] = 0;
}

/* The newest frame of a StackChunk, from its SP. */
static ALWAYS_INLINE struct hotspot_caller hotspot_top_of_chunk(struct walk *w, u64 sp)
{
	u64 bp = sp - 16 + 8 * hotspot_stack_word(w, sp - 16);

	return (struct hotspot_caller){ hotspot_stack_word(w, sp - 8), sp, bp };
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
