/* The monitor that a Java thread waits to enter, and the class of its object. */
#include "walk/waits.h"
#include "walk/hotspot/hotspot.h"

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

WALKER u64 hotspot_class_symbol(struct walk *w, u64 klass)
{
	if (!w || !klass || !hotspot_load(w))
		return 0;
	symbol_begin(w);
	return hotspot_add_text(w, 0, hotspot_get(w, klass, hotspot_at(w)->class_name)) && !w->fault
		       ? symbol_finish(w)
		       : 0;
}

WALKER int hotspot_inspect_wait(struct walk *w)
{
	if (!w || !monitors(w)->pending.offset)
		return 0;

	struct wait *wait = &w->wait;
	u64 thread = wait->thread = hotspot_own_thread(w);
	u64 monitor = thread && wait->futex ? hotspot_pointer(w, thread, monitors(w)->pending) : 0;

	/* A Thread that is no JavaThread has something else there. */
	if (!monitor || (u32)hotspot_pointer(w, thread, monitors(w)->state) != THREAD_BLOCKED ||
	    !hotspot_monitor_object(w, monitor))
		return 0;
	wait->state = STATE_LOCK;
	wait->holder = monitor;
	if (wait->flags & WAIT_WANTS_SUBJECT)
		wait->subject = hotspot_class_symbol(
			w, hotspot_class_of(w, hotspot_monitor_object(w, monitor)));
	return 0;
}
