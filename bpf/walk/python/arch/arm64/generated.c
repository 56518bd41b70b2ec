/* Native unwinding through the code that Python generates. */
#include "frame_record.h"
#include "walk/python/python.h"
#include "walk/runtimes.h"

enum {
	/* Of a piece of the JIT's code, and the function that entered it. */
	MAX_JIT_FRAME_BYTES = 1024,
	INSTRUCTION_PAIR_BYTES = 8,
};

/* mov x29, sp; blr x3. Then ldp x29, x30, [sp], #16 */
#define TRAMPOLINE_CALL 0xd63f0060910003fdULL
#define TRAMPOLINE_RESUMES 0xa8c17bfdU

/* A trampoline of -X perf, from its call on. It stands for the Python function that it runs. */
static ALWAYS_INLINE bool is_in_trampoline(struct walk *w)
{
	u64 pc = w->stack.registers.pc;

	return read_u32(w, pc) == TRAMPOLINE_RESUMES &&
	       read_u64(w, pc - INSTRUCTION_PAIR_BYTES) == TRAMPOLINE_CALL;
}

static ALWAYS_INLINE bool returns_to_loop(struct walk *w, u64 address)
{
	return python_is_in_loop(w, address) && is_return_address(w, address);
}

/*
 * The loop calls the JIT's code, from 3.14 by way of a function that makes a frame record. Up to
 * 3.14, a piece of that code makes one more around its own calls.
 */
static ALWAYS_INLINE int step_out_of_jit(struct walk *w)
{
	u64 *general = w->stack.registers.general;
	u64 link = unrecorded_return(w), fp = general[REGISTER_FP];

	if (returns_to_loop(w, link)) {
		walk_push(w, RAW_GENERATED, w->runtime.place.file, 0);
		return step_by_link(w, link);
	}

	u64 caller = recorded_return(w, fp, MAX_JIT_FRAME_BYTES);

	if (is_return_address(w, caller) && w->mapping.file == NO_FILE) {
		fp = window_peek(w, 0, fp);
		caller = recorded_return(w, fp, MAX_JIT_FRAME_BYTES);
	}
	w->fault = false;
	if (!returns_to_loop(w, caller))
		return NOT_GENERATED;
	walk_push(w, RAW_GENERATED, w->runtime.place.file, 0);
	general[REGISTER_FP] = fp;
	return step_by_frame_pointer(w);
}

WALKER int python_step_generated(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	bool is_trampoline = is_in_trampoline(w);

	w->fault = false;
	if (!is_trampoline)
		return python_layout(w)->traits.has_jit ? step_out_of_jit(w) : NOT_GENERATED;

	int step = step_by_frame_pointer(w);

	/* The record is its whole frame. */
	w->stack.registers.guessed_sp = 0;
	return step;
}
