/* What only user space needs of monitors: the flags that shape an object's header, and owners. */
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/vm_structs.h"
#include "walk/hotspot/hotspot.h"

enum {
	LOCK_STACK_ENTRIES = 8
};

/* Its link-time address, or 0. */
static u64 find_flag(const struct vm_structs *structs, const struct loaded_file *loaded,
		     const char *flag)
{
	u64 address = vm_structs_flag(structs, loaded, flag);

	return address ? address - loaded->bias : 0;
}

void hotspot_learn_headers(const struct vm_structs *structs, const struct loaded_file *loaded,
			   struct hotspot_layout *layout)
{
	layout->monitors.compressed_classes =
		find_flag(structs, loaded, "UseCompressedClassPointers");
	if (layout->major_version >= FIRST_WITH_COMPACT_HEADERS)
		layout->monitors.compact_headers =
			find_flag(structs, loaded, "UseCompactObjectHeaders");
}

static u64 read_field(struct walk *w, u64 object, union hotspot_field field)
{
	return field.offset ? read_u64(w, object + field.offset) : 0;
}

/* The objects that the thread has locked without a monitor. Its top is an offset in the thread. */
static bool is_on_lock_stack(struct walk *w, u64 thread, u64 object)
{
	const struct hotspot_monitors *at = &hotspot_layout(w)->monitors;
	u64 top = read_u32(w, thread + at->lock_stack.offset + at->lock_stack_top.offset);
	u64 entry = at->lock_stack.offset + at->lock_stack_base.offset;

	for (u32 i = 0; at->lock_stack.offset && i < LOCK_STACK_ENTRIES && entry < top;
	     i++, entry += 8)
		if (read_u64(w, thread + entry) == object)
			return true;
	return false;
}

/* A monitor's owner is a JavaThread, a place on its stack or, from 24, its id. */
u64 hotspot_owner(struct walk *w, u64 holder)
{
	return holder & HOLDER_IS_ID ? holder >> 1
				     : read_field(w, holder, hotspot_layout(w)->monitors.owner);
}

static bool holds_monitor(struct walk *w, u64 thread, u64 monitor)
{
	const struct hotspot_monitors *at = &hotspot_layout(w)->monitors;
	u64 owner = hotspot_owner(w, monitor);

	if (owner == ANONYMOUS_OWNER) {
		if (is_on_lock_stack(w, thread, hotspot_monitor_object(w, monitor)))
			return true;
		owner = read_field(w, monitor, at->stack_locker);
	}
	return owner && (owner == thread || owner == read_field(w, thread, at->owner_id) ||
			 read_field(w, thread, at->stack_base) - owner <
				 read_field(w, thread, at->stack_bytes));
}

bool hotspot_holds(struct walk *w, u64 thread, u64 holder)
{
	return holder & HOLDER_IS_ID ? hotspot_thread_id(w, hotspot_running_object(w, thread)) ==
					       hotspot_owner(w, holder)
				     : holds_monitor(w, thread, holder);
}

/* The class of its object, as Java spells it. */
char *hotspot_name_monitor(const struct raw_symbol *subject)
{
	return g_strdelimit(symbol_part(subject, 0), "/", '.');
}
