/*
 * Whether a thread waits for a GIL, or holds one: each interpreter may have its own. Or else,
 * whether it is acquiring a threading.Lock or RLock.
 */
#include "walk/waits.h"
#include "arch_pthread.h"
#include "walk/python/python.h"

enum {
	/* From last_holder in _gil_runtime_state. Two condition variables and two mutexes end it.
	 */
	GIL_LOCKED = 8,
	GIL_END = 200,
	MAX_INTERPRETERS = 256,

	/* The calls from a lock's acquire to the kernel save their registers within these. */
	SEARCHED_WORDS = 96,
	/* sem_t has the number of its waiters after its value. */
	SEMAPHORE_WAITERS = 4,
	MAX_WAITERS = 1 << 16,
	/* The parking lot's wait_entry has the address that is waited for just before its sem_t. */
	PARKED_ADDRESS = -8,
	/* An RLock's owner follows its own lock, which is the first thing after the header. */
	LOCK_OWNER = 8,
	/* ob_size lies between a type's header and tp_name. */
	TYPE_NAME = 8,
};

/* True if this GIL concerns the thread. A thread's id is its pthread_t. */
static ALWAYS_INLINE int python_inspect_gil(struct walk *w, u64 last_holder)
{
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

static ALWAYS_INLINE u64 header_bytes(const struct walk *w)
{
	return python_at(w)->object_type + 8;
}

/* The code of the newest frame, if the word points to the thread's own state; or 0. */
static ALWAYS_INLINE u64 python_own_code(struct walk *w, u64 word)
{
	if (read_u64(w, word + python_at(w)->thread_id) != w->wait.thread)
		return 0;

	const struct python_offsets *at = python_at(w);
	u64 frame = read_u64(w, word + at->thread_frame);

	if (python_layout(w)->traits.has_cframe)
		frame = read_u64(w, frame + at->cframe_frame);

	u64 code = read_u64(w, frame + at->frame_code) & ~(u64)REFERENCE_TAG_MASK;

	return read_u64(w, code + at->object_type) ==
			       global_address(w, &python_layout(w)->code_type)
		       ? code
		       : 0;
}

/* acquire needs both its lock and the thread's state afterwards, so the stack has them. */
static ALWAYS_INLINE int try_next_word(struct walk *w)
{
	struct python_acquisition *found = &python_state(w)->acquisition;
	u64 word = w->scratch[bounded(found->searched++, sizeof(w->scratch) / 8)];

	if (word < PAGE_BYTES || word % 8 || word >> USER_ADDRESS_BITS ||
	    word - w->stack.registers.general[REGISTER_SP] < PAGE_BYTES)
		return STEP_ON;
	if (!found->lock && read_u64(w, word + header_bytes(w)) == w->wait.futex)
		found->lock = word;
	else if (!found->code)
		found->code = python_own_code(w, word);
	return found->lock && found->code ? STEP_DONE : STEP_ON;
}

DEFINE_LOOP(search_stack, try_next_word)

/* From 3.13 a lock may be a PyMutex, whose waiters have a semaphore each, on their stacks. */
static ALWAYS_INLINE void find_acquisition(struct walk *w)
{
	u64 sp = w->stack.registers.general[REGISTER_SP], futex = w->wait.futex;

	python_state(w)->acquisition = (struct python_acquisition){
		futex - sp < PAGE_BYTES ? read_u64(w, futex + PARKED_ADDRESS) - header_bytes(w) : 0
	};
	if (env_read(w, w->scratch, SEARCHED_WORDS * 8ULL, sp))
		search_stack(w, SEARCHED_WORDS);
}

/* Of the state's data. */
#define ENDS_IN(w, text)                                                                           \
	(python_state(w)->data.bytes >= sizeof(text) - 1 &&                                        \
	 HAS_TEXT(w,                                                                               \
		  python_state(w)->data.address + python_state(w)->data.bytes + 1 - sizeof(text),  \
		  text))

/*
 * threading.py wakes a waiter, and up to 3.12 ends a join, by releasing a Lock, as does gevent's
 * copy of it. Only a Condition's own lock is acquired there for what it guards.
 */
static ALWAYS_INLINE int python_waits_for_signal(struct walk *w, u64 code)
{
	if (!python_open_string(w, read_u64(w, code + python_at(w)->code_file)))
		return true;
	if (!ENDS_IN(w, "/threading.py") && !ENDS_IN(w, "/_threading.py"))
		return false;
	return !python_open_string(w, read_u64(w, code + python_at(w)->code_name)) ||
	       !(ENDS_IN(w, "__enter__") || ENDS_IN(w, "_acquire_restore"));
}

/* Queues, events and joins wait on semaphores too, and some of them by way of a Lock. */
static ALWAYS_INLINE int inspect_lock(struct walk *w)
{
	struct wait *wait = &w->wait;
	const struct python_acquisition *found = &python_state(w)->acquisition;

	if (wait->state != STATE_SLEEP || !wait->futex || wait->futex % 8 ||
	    read_u32(w, wait->futex + SEMAPHORE_WAITERS) - 1 >= MAX_WAITERS)
		return 0;
	find_acquisition(w);
	if (!found->lock)
		return 0;

	u64 type = read_u64(w, found->lock + python_at(w)->object_type);
	u64 name = read_u64(w, type + header_bytes(w) + TYPE_NAME);

	if (HAS_TEXT(w, name, "_thread.RLock")) {
		wait->state = STATE_LOCK;
		wait->holder = read_u64(w, found->lock + header_bytes(w) + LOCK_OWNER);
	} else if (HAS_TEXT(w, name, "_thread.lock") && !python_waits_for_signal(w, found->code)) {
		wait->state = STATE_LOCK;
	}
	return 0;
}

WALKER int python_inspect_wait(struct walk *w)
{
	if (!w)
		return 0;
	w->wait.thread = pthread_of(w);
	if (python_at(w)->runtime_gil_holder) {
		python_inspect_gil(w, global_address(w, &python_layout(w)->runtime) +
					      python_at(w)->runtime_gil_holder);
	} else {
		python_state(w)->interpreter = python_newest_interpreter(w);
		inspect_interpreters(w, MAX_INTERPRETERS);
	}
	return inspect_lock(w);
}
