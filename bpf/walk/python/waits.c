/* Whether a thread waits for a GIL, or holds one. Each interpreter may have its own. */
#include "walk/waits.h"
#include "walk/python/python.h"

enum {
	/* From last_holder in _gil_runtime_state. Two condition variables and two mutexes end it.
	 */
	GIL_LOCKED = 8,
	GIL_END = 200,
	MAX_INTERPRETERS = 256,
};

/* True if this GIL concerns the thread. A thread's id is its pthread_t. */
WALKER int python_inspect_gil(struct walk *w, u64 last_holder)
{
	if (!w)
		return false;

	struct wait *wait = &w->wait;
	/* It is -1 in the GIL of an interpreter that shares another's. */
	u64 holder = read_u32(w, last_holder + GIL_LOCKED) == 1
			     ? read_u64(w, read_u64(w, last_holder) + python_at(w)->thread_id)
			     : 0;

	if (wait->futex - last_holder < GIL_END) {
		wait->state = STATE_GVL;
		wait->phase = GVL_READY;
		wait->holder = holder;
	} else if (holder == wait->thread) {
		wait->phase = GVL_HELD;
	}
	return wait->phase != GVL_NONE;
}

static inline int inspect_next_interpreter(struct walk *w)
{
	const struct python_offsets *at = python_at(w);
	u64 interpreter = python_state(w)->interpreter;

	if (!interpreter || python_inspect_gil(w, interpreter + at->interpreter_gil_holder))
		return STEP_DONE;
	python_state(w)->interpreter = read_u64(w, interpreter + at->interpreter_next);
	return STEP_ON;
}

DEFINE_LOOP(inspect_interpreters, inspect_next_interpreter)

WALKER int python_inspect_wait(struct walk *w)
{
	if (!w)
		return 0;
	w->wait.thread = pthread_of(&w->stack.registers);
	if (python_at(w)->runtime_gil_holder)
		return python_inspect_gil(w, global_address(w, &python_layout(w)->runtime) +
						     python_at(w)->runtime_gil_holder);
	python_state(w)->interpreter = python_newest_interpreter(w);
	inspect_interpreters(w, MAX_INTERPRETERS);
	return 0;
}
