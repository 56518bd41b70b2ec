/* Objects in the Java heap: their fields that refer to others, and their classes. */
#include "walk/hotspot/hotspot.h"

enum {
	/* oopDesc::_metadata. With compact headers the class is in the top of the mark word. */
	OBJECT_CLASS = 8,
	COMPACT_CLASS_SHIFT = 42,
	/* Both of a mark word's lowest bits are set once its object has been moved. */
	FORWARDED = 3,
};

WALKER u64 hotspot_reference(struct walk *w, u64 object, u64 variable)
{
	if (!w)
		return 0;

	const struct hotspot_layout *layout = hotspot_layout(w);
	u64 field = object + hotspot_global(w, variable, 4);

	if (!hotspot_global(w, layout->symbols.compressed_oops, 1))
		return read_u64(w, field);

	u64 narrow = read_u32(w, field);

	return narrow ? hotspot_global(w, layout->globals.oop_base, 8) +
				(narrow << hotspot_global(w, layout->globals.oop_shift, 4) % 64)
		      : 0;
}

WALKER u64 hotspot_follow(struct walk *w, u64 reference)
{
	if (!w)
		return 0;

	const u64 *masks = hotspot_layout(w)->threads.bad_masks;

	if (reference & (hotspot_global(w, masks[0], 8) | hotspot_global(w, masks[1], 8)))
		hotspot_state(w)->may_have_moved = true;
	return hotspot_uncolour(reference);
}

WALKER u64 hotspot_class_of(struct walk *w, u64 object)
{
	if (!w)
		return 0;

	const struct hotspot_monitors *facts = &hotspot_layout(w)->monitors;
	u64 narrow = read_u32(w, object + OBJECT_CLASS);

	if (hotspot_global(w, facts->compact_headers, 1)) {
		u64 mark = read_u64(w, object);

		narrow = (mark & FORWARDED) == FORWARDED ? 0 : mark >> COMPACT_CLASS_SHIFT;
	} else if (facts->compressed_classes && !hotspot_global(w, facts->compressed_classes, 1)) {
		return read_u64(w, object + OBJECT_CLASS);
	}
	return narrow ? hotspot_global(w, facts->class_base, 8) +
				(narrow << hotspot_global(w, facts->class_shift, 4) % 64)
		      : 0;
}
