/*
 * What a Ruby thread waits for. Neither the futex nor the thread's status tells: the GVL, Queue,
 * Mutex and sleep all use the thread's one condition variable.
 */
#include "walk/waits.h"
#include "arch_pthread.h"
#include "walk/ruby/ruby.h"

enum {
	LIST_NEXT = 0,
	LIST_PREVIOUS = 8,
};

/* From 3.3, which brought M:N threads, the GVL is handed to a thread, asleep or not. */
static inline bool hands_gvl_over(const struct ruby_offsets *at)
{
	return at->thread_native != 0;
}

static inline bool is_queued(struct walk *w, u64 thread)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 node = thread + at->thread_queue_node;
	u64 next = read_u64(w, node + LIST_NEXT);

	if (!next || next == node || read_u64(w, next + LIST_PREVIOUS) != node)
		return false;
	/* Before 3.3 the same node also lists the threads that a signal is to unblock. */
	return hands_gvl_over(at) || !read_u64(w, thread + at->thread_unblock);
}

static inline void explain_sleep(struct walk *w, u64 thread)
{
	const struct ruby_offsets *at = ruby_at(w);
	struct wait *wait = &w->wait;

	/* I/O and calls without the GVL: the system call says it all. */
	if (read_u64(w, thread + at->thread_blocking_region))
		return;

	u64 mutex = read_u64(w, thread + at->thread_mutex);

	if ((ruby_flags(w, mutex) & TYPE_MASK) == TYPE_DATA) {
		wait->state = STATE_LOCK;
		wait->holder = mutex;
	} else if (wait->state == STATE_IO) {
		/* Before 3.3 one thread sleeps by polling the pipe that signals write to. */
		wait->state = STATE_SLEEP;
	}
	if (hands_gvl_over(at))
		wait->flags |= WAIT_MAY_QUEUE;
}

WALKER int ruby_inspect_thread(struct walk *w, u64 thread)
{
	if (!w)
		return 0;

	const struct ruby_offsets *at = ruby_at(w);
	struct wait *wait = &w->wait;
	u64 ractor = read_u64(w, thread + at->thread_ractor);
	u64 owner = read_u64(w, ractor + at->ractor_gvl_owner);
	/* Its mutex, and before 3.3 the two condition variables of a thread that yields. */
	bool at_gvl =
		wait->futex - (ractor + at->ractor_gvl) < at->ractor_running_ec - at->ractor_gvl;
	bool queued = owner != thread && is_queued(w, thread);

	wait->thread = thread;
	wait->flags |= WAIT_COUNTS_PHASES;
	/* A thread at that mutex may as well be letting go of the GVL as asking for it. */
	wait->phase = owner == thread ? GVL_HELD
		      : queued        ? GVL_READY
		      : at_gvl        ? GVL_NONE
				      : GVL_RELEASED;
	if (wait->state != STATE_RUNNING && (queued || at_gvl)) {
		wait->state = STATE_GVL;
		wait->holder = owner == thread ? 0 : owner;
		wait->flags |=
			!at_gvl && wait->futex && hands_gvl_over(at) ? WAIT_ENDS_WITH_GVL : 0;
	} else if (wait->phase == GVL_RELEASED && is_blocked(wait->state)) {
		explain_sleep(w, thread);
	}
	return 0;
}

/* A native thread that is between two Ruby threads still points at the one that it ran last. */
static inline bool runs(struct walk *w, u64 ec, u64 thread)
{
	const struct ruby_offsets *at = ruby_at(w);

	if (!at->thread_native)
		return read_u64(w, ec + at->ec_stack);
	return read_u64(w, read_u64(w, thread + at->thread_native) + at->native_id) ==
	       pthread_of(w);
}

WALKER int ruby_inspect_wait(struct walk *w)
{
	u64 ec = w ? read_tls(w, &ruby_layout(w)->current_ec) : 0;

	if (!ec)
		return 0;

	const struct ruby_offsets *at = ruby_at(w);
	u64 thread = read_u64(w, ec + at->ec_thread);
	u64 frame = read_u64(w, ec + at->ec_frame);

	if (!thread || !runs(w, ec, thread))
		return 0;
	/* The newest frame may be a C function's, which has no pc. */
	w->wait.place = hash_mix(frame, read_u64(w, frame + at->frame_size + at->frame_pc));
	return ruby_inspect_thread(w, thread);
}

WALKER u64 ruby_queued_before(struct walk *w, u64 thread)
{
	if (!w || !w->wait.thread || !hands_gvl_over(ruby_at(w)))
		return 0;

	const struct ruby_offsets *at = ruby_at(w);
	u64 queue = read_u64(w, w->wait.thread + at->thread_ractor) + at->ractor_gvl_queue;
	u64 node = read_u64(w, (thread ? thread + at->thread_queue_node : queue) + LIST_PREVIOUS);

	return node && node != queue ? node - at->thread_queue_node : 0;
}
