/* V8's frames and code on x86-64. */
#pragma once

enum {
	V8_CODE_ALIGNMENT = 64,
	/* Each call of the deoptimiser, at the end of optimised code. */
	V8_DEOPT_EXIT_BYTES = 4,
	V8_LARGEST_PAGE_BYTES = PAGE_BYTES,
};

/* How JSEntry begins: it makes a frame of the first type, and saves what C++ expects to keep. */
#define V8_ENTRY_CODE "\x55\x48\x89\xe5\x6a\x02\x48\x83\xec\x08\x41\x54\x41\x55\x41\x56\x41\x57\x53"

static ALWAYS_INLINE u64 v8_frame_pointer(const struct walk *w)
{
	return w->stack.registers.general[REGISTER_BP];
}

/* Generated code preserves no other register. */
static ALWAYS_INLINE void v8_set_frame_pointer(struct walk *w, u64 value)
{
	struct registers *registers = &w->stack.registers;

	registers->general[REGISTER_BP] = value;
	registers->general[REGISTER_BX] = registers->spilled = 0;
	for (u32 i = 0; i < HIGH_REGISTERS; i++)
		registers->general[REGISTER_R12 + i] = 0;
}

/* The interpreter saves its offset in the frame only before it calls. */
static ALWAYS_INLINE void v8_note_interpreter_registers(struct walk *w)
{
	const struct registers *registers = &w->stack.registers;

	v8_state(w)->live_bytecode = registers->interrupted ? registers->general[REGISTER_R12] : 0;
	v8_state(w)->live_offset = registers->general[REGISTER_R9];
}

/* A push moves SP and writes in one instruction. */
static ALWAYS_INLINE void v8_skip_unwritten_words(__attribute__((unused)) struct walk *w)
{
}

static ALWAYS_INLINE bool v8_may_be_at_edge(const struct walk *w)
{
	return w->stack.registers.interrupted;
}

/* It changes w->mapping. */
static ALWAYS_INLINE bool v8_return_is_on_top(struct walk *w)
{
	return is_return_address(w, window_u64(w, 0, w->stack.registers.general[REGISTER_SP]));
}

static ALWAYS_INLINE u64 v8_return_address(struct walk *w, u64 slot)
{
	return window_u64(w, 0, slot);
}

static ALWAYS_INLINE int v8_return(struct walk *w, u64 pc, u64 sp)
{
	return native_return(w, pc, sp);
}
