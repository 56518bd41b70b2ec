/*
 * The monitor that a Java thread waits to enter, and the class of its object; or the lock of
 * java.util.concurrent that it is parked on.
 */
#include "walk/waits.h"
#include "walk/hotspot/hotspot.h"

#define LOCKS_PACKAGE "java/util/concurrent/locks/"

enum {
	THREAD_BLOCKED = 10, /* _thread_blocked */
};

static ALWAYS_INLINE const struct hotspot_monitors *monitors(const struct walk *w)
{
	return &hotspot_layout(w)->monitors;
}

WALKER u64 hotspot_monitor_object(struct walk *w, u64 monitor)
{
	if (!w)
		return 0;

	u64 object = hotspot_pointer(w, monitor, monitors(w)->object);

	/* After 11 it is a handle. */
	return hotspot_layout(w)->major_version < FIRST_WITH_MONITOR_HANDLES
		       ? object
		       : hotspot_uncolour(read_u64(w, object));
}

static ALWAYS_INLINE u64 hotspot_class_symbol(struct walk *w, u64 klass)
{
	if (!klass || !hotspot_load(w))
		return 0;
	symbol_begin(w);
	return hotspot_add_text(w, 0, hotspot_get(w, klass, hotspot_at(w)->class_name)) && !w->fault
		       ? symbol_finish(w)
		       : 0;
}

WALKER u64 hotspot_running_object(struct walk *w, u64 thread)
{
	if (!w || !hotspot_layout(w)->threads.name)
		return 0;

	union hotspot_field carried = hotspot_layout(w)->threads.carried;
	u64 own = hotspot_thread_object(w, thread);

	return own && carried.offset
		       ? hotspot_uncolour(read_u64(w, hotspot_pointer(w, thread, carried)))
		       : own;
}

/*
 * A parked thread names what it is parked on. For a queue or a pool that is a condition, which is
 * a class in AbstractQueuedSynchronizer, or something outside this package.
 */
WALKER int hotspot_inspect_blocker(struct walk *w, u64 object)
{
	if (!w || !object || !hotspot_layout(w)->locks.blocker)
		return 0;

	const struct hotspot_locks *locks = &hotspot_layout(w)->locks;
	u64 blocker = hotspot_uncolour(hotspot_reference(w, object, locks->blocker));
	u64 klass = blocker ? hotspot_class_of(w, blocker) : 0;

	if (!klass)
		return 0;

	u64 name = hotspot_pointer(w, klass, hotspot_at(w)->class_name) +
		   hotspot_at(w)->symbol_text.offset;
	bool has_owner = HAS_TEXT(w, name, LOCKS_PACKAGE "Reentrant");

	if (has_owner || HAS_TEXT(w, name, LOCKS_PACKAGE "StampedLock"))
		w->wait.state = STATE_LOCK;
	if (ENV_IN_KERNEL || !has_owner)
		return 0;

	/* 8 looks the field up only when it needs to. It is the first, where an array has its
	 * length. */
	u64 field = blocker + (hotspot_global(w, locks->owner, 4) ?: hotspot_length_offset(w));
	u64 owner = hotspot_uncolour(hotspot_reference(w, field, 0));

	w->wait.holder = owner ? hotspot_thread_id(w, owner) << 1 | HOLDER_IS_ID : 0;
	return 0;
}

ALWAYS_INLINE int hotspot_inspect_monitor(struct walk *w, u64 monitor)
{
	struct wait *wait = &w->wait;
	u64 object = monitor ? hotspot_monitor_object(w, monitor) : 0;

	if (!object)
		return 0;
	wait->state = STATE_LOCK;
	wait->holder = monitor;
	if (wait->flags & WAIT_WANTS_SUBJECT)
		wait->subject = hotspot_class_symbol(w, hotspot_class_of(w, object));
	return 0;
}

WALKER int hotspot_inspect_wait(struct walk *w)
{
	if (!w || !monitors(w)->pending.offset)
		return 0;

	struct wait *wait = &w->wait;
	u64 thread = wait->thread = hotspot_own_thread(w);

	/* A Thread that is no JavaThread has something else there. */
	if (!thread || !wait->futex ||
	    (u32)hotspot_pointer(w, thread, monitors(w)->state) != THREAD_BLOCKED)
		return 0;

	u64 monitor = hotspot_pointer(w, thread, monitors(w)->pending);

	if (!monitor && wait->state == STATE_SLEEP)
		return hotspot_inspect_blocker(w, hotspot_running_object(w, thread));
	return hotspot_inspect_monitor(w, monitor);
}
