#include "walk/ruby/events.h"

#include "walk/each_frame.h"
#include "walk/ruby/ruby.h"

enum {
	TYPE_INTERNAL = INTERNAL_METHOD & TYPE_MASK,
	TYPE_INCLUDED_MODULE = 0x1c, /* RUBY_T_ICLASS */
	MAX_SINGLETONS = 64,
	MAX_PAGE_SLOTS = (64 << 10) / 40,
	/* How far latest_gc_info lies before objspace.profile.count, and its bits for the reasons.
	 */
	INFO_DISTANCE = 100,
	INFO_REASONS = 0x1fff,
	/* The same distance for compact_count. */
	COMPACTIONS_DISTANCE = 40,
};

static ALWAYS_INLINE u64 class_leaf(struct walk *w, u64 klass, u64 flags)
{
	symbol_begin(w);
	/* An internal object keeps whatever it likes in the place of a class. */
	if (!klass || (flags & TYPE_MASK) == TYPE_INTERNAL)
		w->symbol.flags = RUBY_INTERNAL_OBJECT;
	else
		ruby_add_class(w, klass);
	return symbol_finish(w);
}

WALKER u64 ruby_allocation_leaf(struct walk *w, u64 klass, u64 flags)
{
	return w ? class_leaf(w, klass, flags) : 0;
}

WALKER u32 ruby_slot_is_free(struct walk *w, u64 slot)
{
	return w && !window_u64(w, 0, slot);
}

/* Past the singleton classes that it may have been given since, and the modules in them. */
WALKER u64 ruby_object_leaf(struct walk *w, u64 object)
{
	u64 flags = ruby_flags(w, object);

	if (!w || !(flags & TYPE_MASK))
		return 0;

	const struct ruby_traits *traits = &ruby_layout(w)->traits;
	u64 klass = read_u64(w, object + OBJECT_CLASS);

	/* That has its module in the place of a class. */
	if ((flags & TYPE_MASK) == TYPE_INCLUDED_MODULE)
		klass = 0;
	for (u32 i = 0; i < MAX_SINGLETONS; i++) {
		u64 kind = ruby_flags(w, klass) & (TYPE_MASK | traits->singleton_flag);

		if (kind != (TYPE_CLASS | traits->singleton_flag) &&
		    (kind & TYPE_MASK) != TYPE_INCLUDED_MODULE)
			break;
		klass = read_u64(w, klass + traits->class_super);
	}
	ruby_state(w)->vm = ruby_read_global(w, &ruby_layout(w)->current_vm);
	return class_leaf(w, klass, flags);
}

WALKER u32 ruby_free_slots(struct walk *w, u64 slot, u32 slot_bytes)
{
	if (!w || !slot_bytes)
		return 0;

	u64 page_bytes = ruby_layout(w)->traits.page_bytes, page = slot & -page_bytes;
	u64 at = page + sizeof(u64) + (slot - page - sizeof(u64)) % slot_bytes;
	u32 count = 0;

	for (u32 i = 0; i < MAX_PAGE_SLOTS && at + slot_bytes <= page + page_bytes; i++) {
		count += ruby_slot_is_free(w, at);
		at += slot_bytes;
	}
	return count;
}

WALKER u64 ruby_objspace(struct walk *w)
{
	if (!w)
		return 0;

	u64 vm = ruby_read_global(w, &ruby_layout(w)->current_vm);

	return read_u64(w, vm + ruby_layout(w)->gc.objspace);
}

WALKER u32 ruby_object_type(struct walk *w, u64 object)
{
	return w ? ruby_flags(w, object) & TYPE_MASK : 0;
}

WALKER u32 ruby_object_bytes(struct walk *w, u64 object, u64 klass)
{
	if (!w || !ruby_object_type(w, object) || read_u64(w, object + OBJECT_CLASS) != klass)
		return 0;

	u64 page = object & -(u64)ruby_layout(w)->traits.page_bytes;

	return read_unsigned(w, read_u64(w, page) + PAGE_SLOT_SIZE, sizeof(u16));
}

WALKER int ruby_collector_state(struct walk *w)
{
	u64 mode = w ? read_unsigned(w, ruby_objspace(w) + ruby_layout(w)->gc.flags, 1) & MODE_MASK
		     : MODE_NONE;

	if (mode == MODE_NONE)
		return COLLECTOR_IDLE;
	return mode == MODE_MARKING ? COLLECTOR_MARKING : COLLECTOR_SWEEPING;
}

WALKER int ruby_read_collections(struct walk *w, struct collections *collections)
{
	if (!w || !collections)
		return false;

	const struct ruby_gc_offsets *gc = &ruby_layout(w)->gc;
	u64 objspace = ruby_objspace(w);

	collections->begun = read_u64(w, objspace + gc->count);
	collections->compactions = read_u64(w, objspace + gc->count - COMPACTIONS_DISTANCE);
	return ruby_collector_state(w) == COLLECTOR_IDLE;
}

WALKER int ruby_begin_pause(struct walk *w, struct pause *pause)
{
	if (!w || !pause)
		return false;

	const struct ruby_gc_offsets *gc = &ruby_layout(w)->gc;
	u64 objspace = ruby_objspace(w);

	pause->before[0] = read_u64(w, objspace + gc->count);
	pause->before[1] = read_unsigned(w, objspace + gc->flags, 1) & MODE_MASK;
	pause->phase = pause->before[1] > MODE_MARKING ? PHASE_SWEEPING : PHASE_MARKING;
	return true;
}

WALKER int ruby_end_pause(struct walk *w, struct pause *pause)
{
	if (!w || !pause)
		return false;

	u64 count = ruby_objspace(w) + ruby_layout(w)->gc.count;

	pause->collections = read_u64(w, count) - pause->before[0];
	w->symbol.flags = read_u32(w, count - INFO_DISTANCE) & INFO_REASONS;
	/* Ruby also enters the collector to free everything when it exits. */
	return pause->collections || pause->before[1] != MODE_NONE;
}
