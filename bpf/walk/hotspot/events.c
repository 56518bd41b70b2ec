#include "walk/hotspot/events.h"

#include "walk/hotspot/hotspot.h"

enum {
	/* MemoryManager::_name. It follows the virtual table, ten pools and their number. */
	MANAGER_NAME = 96,
	MAX_NAME_BYTES = 64,
};

WALKER u64 hotspot_allocation_leaf(struct walk *w, u64 klass, __attribute__((unused)) u64 flags)
{
	if (!w || !hotspot_layout(w)->major_version)
		return 0;

	const struct hotspot_fields *at = hotspot_at(w);

	w->fault = false;
	symbol_begin(w);

	u64 name = read_u64(w, klass + at->class_name.offset);
	u64 bytes = read_unsigned(w, name + at->symbol_bytes.offset, at->symbol_bytes.bytes);

	return !w->fault && symbol_add(w, HOTSPOT_CLASS, name + at->symbol_text.offset, bytes)
		       ? symbol_finish(w)
		       : 0;
}

/* The part has whatever follows the string's end too. These are constants of the JVM. */
WALKER int hotspot_add_constant(struct walk *w, u32 part, u64 address)
{
	return symbol_add(w, part, address, MAX_NAME_BYTES) ||
	       symbol_add(w, part, address, PAGE_BYTES - address % PAGE_BYTES);
}

/* From the arguments of GCMemoryManager::gc_end. */
WALKER int hotspot_end_pause(struct walk *w, struct pause *pause)
{
	/* The cycle of a concurrent collector, on a thread of its own, is no pause. */
	if (!w || !pause || !pause->runs_operations)
		return false;

	u64 manager = pause->end_arguments[0];
	u64 major = hotspot_global(w, hotspot_layout(w)->symbols.major_manager, 8);

	pause->collections = (u8)pause->end_arguments[1] != 0;
	if (major)
		w->symbol.flags = manager == major ? HOTSPOT_MAJOR : HOTSPOT_MINOR;
	else
		hotspot_add_constant(w, HOTSPOT_MANAGER, read_u64(w, manager + MANAGER_NAME));
	if (pause->reason_name && pause->reason == (u32)pause->end_arguments[2])
		hotspot_add_constant(w, HOTSPOT_CAUSE, pause->reason_name);
	return true;
}
