/* Native unwinding through the code that Python generates. */
#include "walk/python/python.h"
#include "walk/runtimes.h"

enum {
	/* Of a piece of the JIT's code. */
	MAX_JIT_FRAME_WORDS = 64,
	/* A trampoline of -X perf, from its call on. Its return address lies above one word. */
	TRAMPOLINE_CALL_BYTES = 2,
	TRAMPOLINE_FRAME_BYTES = 16,
};

/* call *%rcx; add $8, %rsp; ret */
#define PLAIN_TRAMPOLINE 0xc308c48348d1ffULL
/* call *%rcx; pop %rbp; ret */
#define FRAMED_TRAMPOLINE 0xc35dd1ffU

/* It has no frame in the stack: it stands for the Python function that it goes on to run. */
static inline int step_out_of_trampoline(struct walk *w)
{
	struct registers *registers = &w->stack.registers;
	u64 code = read_unsigned(w, registers->pc - TRAMPOLINE_CALL_BYTES, 7);
	u64 sp = registers->general[REGISTER_SP];

	w->fault = false;
	if ((u32)code == FRAMED_TRAMPOLINE)
		registers->general[REGISTER_BP] = window_u64(w, 0, sp);
	else if (code != PLAIN_TRAMPOLINE)
		return NOT_GENERATED;
	return native_return(w, window_u64(w, 0, sp + 8), sp + TRAMPOLINE_FRAME_BYTES);
}

enum slot {
	SLOT_DATA,
	SLOT_RETURNS_TO_LOOP,
	SLOT_RETURNS_ELSEWHERE,
};

WALKER int python_classify_slot(struct walk *w, u64 slot)
{
	if (!w)
		return SLOT_DATA;

	u64 word = window_u64(w, 0, slot);

	if (!is_return_address(w, word) || w->mapping.file == NO_FILE)
		return SLOT_DATA;
	return python_is_in_loop(w, word) ? SLOT_RETURNS_TO_LOOP : SLOT_RETURNS_ELSEWHERE;
}

WALKER int python_is_frame_pointer(struct walk *w, u64 value, u64 loop_sp)
{
	return w && value - loop_sp < MAX_LOOP_FRAME_BYTES &&
	       is_return_address(w, window_peek(w, 0, value + 8));
}

/* The JIT's code leaves the loop's BP alone or pushes it. 3.13's entry does that first. */
WALKER int python_restore_frame_pointer(struct walk *w, u64 loop_sp)
{
	if (!w)
		return 0;

	u64 *general = w->stack.registers.general;
	u64 slot = loop_sp - 16;

	if (python_is_frame_pointer(w, general[REGISTER_BP], loop_sp) ||
	    slot < general[REGISTER_SP])
		return 0;
	general[REGISTER_BP] = window_u64(w, 0, slot);
	for (u32 i = 0; i < MAX_JIT_FRAME_WORDS && slot >= general[REGISTER_SP]; i++, slot -= 8) {
		u64 word = window_u64(w, 0, slot);

		if (python_is_frame_pointer(w, word, loop_sp)) {
			general[REGISTER_BP] = word;
			break;
		}
	}
	return 0;
}

/* From 3.15, the JIT's code leaves the frame pointer to the function that entered it. */
static inline bool entry_has_frame_pointer(struct walk *w)
{
	const u64 *general = w->stack.registers.general;

	return general[REGISTER_BP] - general[REGISTER_SP] < MAX_JIT_FRAME_WORDS * 8 &&
	       python_classify_slot(w, general[REGISTER_BP] + 8) == SLOT_RETURNS_TO_LOOP;
}

/* The loop calls the JIT's code. What another function called is some other compiler's. */
static inline int step_out_of_jit(struct walk *w)
{
	u64 *general = w->stack.registers.general;
	u64 slot = entry_has_frame_pointer(w) ? general[REGISTER_BP] + 8 : general[REGISTER_SP];
	int kind = SLOT_DATA;

	for (u32 i = 0; i < MAX_JIT_FRAME_WORDS && kind == SLOT_DATA; i++, slot += 8)
		kind = python_classify_slot(w, slot);
	w->fault = false;
	if (kind != SLOT_RETURNS_TO_LOOP)
		return NOT_GENERATED;
	walk_push(w, RAW_GENERATED, w->runtime.place.file, 0);
	python_restore_frame_pointer(w, slot);
	return native_return(w, window_u64(w, 0, slot - 8), slot);
}

WALKER int python_step_generated(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	int step = step_out_of_trampoline(w);

	return step == NOT_GENERATED && python_layout(w)->traits.has_jit ? step_out_of_jit(w)
									 : step;
}
