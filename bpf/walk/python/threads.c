/*
 * Finds a thread's own state in the interpreters' lists, by its pthread_t. That holds with or
 * without the GIL, under any C library, and in subinterpreters, which PyGILState does not know.
 */
#include "arch_pthread.h"
#include "walk/python/python.h"

enum {
	MAX_SEARCH_STEPS = 8192
};

static inline struct python_thread *free_thread(struct python_state *state)
{
	return &state->threads[bounded(state->thread_count, PYTHON_MAX_STATES)];
}

WALKER int python_read_thread(struct walk *w, u64 address)
{
	if (!w || !python_copy_all(w, address, python_layout(w)->thread_bytes))
		return false;

	const struct python_offsets *at = python_at(w);
	struct python_thread *thread = free_thread(python_state(w));

	thread->address = address;
	thread->newest_frame = python_field(w, at->thread_frame);
	thread->base_frame = at->thread_base_frame ? python_field(w, at->thread_base_frame) : 0;
	if (python_layout(w)->traits.has_cframe) {
		u64 cframe = python_finished_cframe(w, thread->newest_frame);

		thread->newest_frame = cframe ? read_u64(w, cframe + at->cframe_frame) : 0;
	}
	return true;
}

/*
 * A state with no frames does not count: one that is
 * made for a new thread may bear its maker's id until that thread starts.
 */
static inline bool is_own(struct walk *w)
{
	return python_field(w, python_at(w)->thread_id) == python_state(w)->pthread &&
	       python_has_frames(free_thread(python_state(w)));
}

static inline u64 cache_key(struct walk *w)
{
	return hash_mix(hash_mix(w->epoch, python_state(w)->interpreter), python_state(w)->pthread);
}

/* It may have been freed since, so it must still be in the list. It is not the list's head. */
static ALWAYS_INLINE int python_try_remembered_thread(struct walk *w)
{
	if (!cache_find(w, cache_key(w)) || !python_read_thread(w, w->cached[0]))
		return false;

	const struct python_offsets *at = python_at(w);

	return is_own(w) &&
	       python_field(w, at->thread_interpreter) == python_state(w)->interpreter &&
	       read_u64(w, python_field(w, at->thread_previous) + at->thread_next) == w->cached[0];
}

static inline int accept(struct python_state *state)
{
	state->candidate = 0;
	return ++state->thread_count < PYTHON_MAX_STATES ? STEP_ON : STEP_DONE;
}

/* Tries the two states that are likeliest, and leaves the rest of the list to further steps. */
static inline int enter_next_interpreter(struct walk *w)
{
	struct python_state *state = python_state(w);
	const struct python_offsets *at = python_at(w);

	state->interpreter = state->next_interpreter;
	if (!state->interpreter)
		return STEP_DONE;
	state->next_interpreter = read_u64(w, state->interpreter + at->interpreter_next);

	u64 head = read_u64(w, state->interpreter + at->interpreter_threads);

	if (!head || !python_read_thread(w, head))
		return STEP_ON;
	state->candidate = python_field(w, at->thread_next);
	return is_own(w) || python_try_remembered_thread(w) ? accept(state) : STEP_ON;
}

static ALWAYS_INLINE int python_search_step(struct walk *w)
{
	struct python_state *state = python_state(w);
	u64 candidate = state->candidate;

	if (!candidate)
		return enter_next_interpreter(w);
	state->candidate = 0;
	if (!python_read_thread(w, candidate))
		return STEP_ON;
	state->candidate = python_field(w, python_at(w)->thread_next);
	if (!is_own(w))
		return STEP_ON;
	w->cached[0] = candidate;
	w->cached[1] = 0;
	cache_store(w, cache_key(w));
	return accept(state);
}

DEFINE_LOOP(repeat_search_step, python_search_step)

/* An interpreter is called from one that is older, as a rule, so the newest is the innermost. */
WALKER int python_find_threads(struct walk *w)
{
	if (!w)
		return 0;

	struct python_state *state = python_state(w);

	state->pthread = pthread_of(w);
	state->thread_count = 0;
	state->candidate = 0;
	state->next_interpreter = state->pthread ? python_newest_interpreter(w) : 0;
	repeat_search_step(w, MAX_SEARCH_STEPS);
	return (int)state->thread_count;
}
