#include "walk/ruby/events.h"

#include "walk/ruby/ruby.h"

enum {
	TYPE_INTERNAL = INTERNAL_METHOD & TYPE_MASK,
	/* How far latest_gc_info lies before objspace.profile.count, and its bits for the reasons.
	 */
	INFO_DISTANCE = 100,
	INFO_REASONS = 0x1fff,
	/* The same distance for compact_count. */
	COMPACTIONS_DISTANCE = 40,
	/* heap_page.slot_size. A page's body begins with a pointer to that record. */
	PAGE_SLOT_SIZE = 0,
};

WALKER u64 ruby_allocation_leaf(struct walk *w, u64 klass, u64 flags)
{
	if (!w)
		return 0;
	symbol_begin(w);
	/* An internal object keeps whatever it likes in the place of a class. */
	if (!klass || (flags & TYPE_MASK) == TYPE_INTERNAL)
		w->symbol.flags = RUBY_INTERNAL_OBJECT;
	else
		ruby_add_class(w, klass);
	return symbol_finish(w);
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

WALKER u32 ruby_object_bytes(struct walk *w, u64 object, u64 klass, u64 page_bytes)
{
	if (!w || !ruby_object_type(w, object) || read_u64(w, object + OBJECT_CLASS) != klass)
		return 0;
	return read_unsigned(w, read_u64(w, object & -page_bytes) + PAGE_SLOT_SIZE, sizeof(u16));
}

WALKER int ruby_read_collections(struct walk *w, struct collections *collections)
{
	if (!w || !collections)
		return false;

	const struct ruby_gc_offsets *gc = &ruby_layout(w)->gc;
	u64 objspace = ruby_objspace(w);

	collections->begun = read_u64(w, objspace + gc->count);
	collections->compactions = read_u64(w, objspace + gc->count - COMPACTIONS_DISTANCE);
	return (read_unsigned(w, objspace + gc->flags, 1) & MODE_MASK) == MODE_NONE;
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
