/* The monitor that a Java thread waits to enter, and the class of its object. */
#include "walk/waits.h"
#include "arch_pthread.h"
#include "walk/hotspot/hotspot.h"

enum {
	/* oopDesc::_metadata. With compact headers the class is in the top of the mark word. */
	OBJECT_CLASS = 8,
	COMPACT_CLASS_SHIFT = 42,
	/* Both of a mark word's lowest bits are set once its object has been moved. */
	FORWARDED = 3,
	THREAD_BLOCKED = 10, /* _thread_blocked */
	/* The limit of -Xss. */
	MAX_JAVA_STACK_BYTES = 1 << 30,
};

static ALWAYS_INLINE const struct hotspot_monitors *monitors(const struct walk *w)
{
	return &hotspot_layout(w)->monitors;
}

static ALWAYS_INLINE u64 read_field(struct walk *w, u64 object, union hotspot_field field)
{
	return read_u64(w, object + field.offset);
}

WALKER int hotspot_is_own_thread(struct walk *w, u64 thread)
{
	if (!w || thread < PAGE_BYTES)
		return false;

	u64 depth = read_field(w, thread, monitors(w)->stack_base) -
		    w->stack.registers.general[REGISTER_SP];

	return depth < MAX_JAVA_STACK_BYTES &&
	       depth < read_field(w, thread, monitors(w)->stack_bytes);
}

/* The JVM also keeps its Thread under a pthread key, which needs no symbol to be found. */
WALKER u64 hotspot_own_thread(struct walk *w)
{
	if (!w)
		return 0;
	if (hotspot_layout(w)->symbols.current_thread.model)
		return read_tls(w, &hotspot_layout(w)->symbols.current_thread);
	if (!env_read(w, w->scratch, KEYS_PER_BLOCK * KEY_SLOT_BYTES,
		      pthread_of(&w->stack.registers) + FIRST_KEY_BLOCK))
		return 0;
	for (u32 key = 0; key < KEYS_PER_BLOCK; key++) {
		u64 thread = w->scratch[(key * KEY_SLOT_BYTES + KEY_SLOT_VALUE) / 8];

		if (hotspot_is_own_thread(w, thread))
			return thread;
	}
	return 0;
}

WALKER u64 hotspot_monitor_object(struct walk *w, u64 monitor)
{
	if (!w)
		return 0;

	u64 object = read_field(w, monitor, monitors(w)->object);

	/* After 11 it is a handle. */
	return hotspot_layout(w)->major_version < FIRST_WITH_MONITOR_HANDLES
		       ? object
		       : hotspot_uncolour(read_u64(w, object));
}

static ALWAYS_INLINE u64 read_global(struct walk *w, u64 address, u32 bytes)
{
	return address ? read_unsigned(w, w->runtime.bias + address, bytes) : 0;
}

WALKER u64 hotspot_class_of(struct walk *w, u64 object)
{
	if (!w)
		return 0;

	const struct hotspot_monitors *facts = monitors(w);
	u64 narrow = read_u32(w, object + OBJECT_CLASS);

	if (read_global(w, facts->compact_headers, 1)) {
		u64 mark = read_u64(w, object);

		narrow = (mark & FORWARDED) == FORWARDED ? 0 : mark >> COMPACT_CLASS_SHIFT;
	} else if (facts->compressed_classes && !read_global(w, facts->compressed_classes, 1)) {
		return read_u64(w, object + OBJECT_CLASS);
	}
	return narrow ? read_global(w, facts->class_base, 8) +
				(narrow << read_global(w, facts->class_shift, 4) % 64)
		      : 0;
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
	u64 monitor = thread && wait->futex ? read_field(w, thread, monitors(w)->pending) : 0;

	/* A Thread that is no JavaThread has something else there. */
	if (!monitor || (u32)read_field(w, thread, monitors(w)->state) != THREAD_BLOCKED ||
	    !hotspot_monitor_object(w, monitor))
		return 0;
	wait->state = STATE_LOCK;
	wait->holder = monitor;
	if (wait->flags & WAIT_WANTS_SUBJECT)
		wait->subject = hotspot_class_symbol(
			w, hotspot_class_of(w, hotspot_monitor_object(w, monitor)));
	return 0;
}
