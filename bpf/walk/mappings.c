/* The mappings that a slot's walks met lately. They serve for as long as the kernel leaves them. */
#include "walk/walk.h"

WALKER int walk_drop_mapping(struct walk *w, u32 index)
{
	if (!w)
		return 0;

	struct mapping *mapping = &w->recent[bounded(index, RECENT_MAPPINGS)].mapping;

	if (mapping->end && mapping->executable && mapping->file != NO_FILE)
		w->dropped_code++;
	mapping->start = mapping->end = 0;
	return 0;
}

/* Most changes to an address space are the allocator's, and leave its code alone. */
static ALWAYS_INLINE void refresh(struct walk *w)
{
	u64 last_space = w->space_key;
	u64 version = env_mappings_version(w);

	w->recent_are_fresh = true;
	if (version && version == w->mappings_version)
		return;
	w->mappings_version = version;
	for (u32 i = 0; i < RECENT_MAPPINGS; i++) {
		const struct recent_mapping *recent = &w->recent[i];

		if (recent->mapping.end && (w->space_key != last_space || !recent->stamp ||
					    env_mapping_stamp(w, recent->handle) != recent->stamp))
			walk_drop_mapping(w, i);
	}
}

/* For w->mapping: a free place, or else each in turn. */
WALKER u32 walk_place_mapping(struct walk *w)
{
	for (u32 i = 0; w && i < RECENT_MAPPINGS; i++)
		if (!w->recent[i].mapping.end)
			return i;
	return w ? w->replaced_mappings++ : 0;
}

WALKER int walk_find_mapping(struct walk *w, u64 address)
{
	if (!w)
		return false;
	if (mapping_contains(&w->mapping, address))
		return true;
	if (!w->recent_are_fresh)
		refresh(w);
	for (u32 i = 0; i < RECENT_MAPPINGS; i++) {
		if (mapping_contains(&w->recent[i].mapping, address)) {
			w->mapping = w->recent[i].mapping;
			return true;
		}
	}
	if (!env_find_mapping(w, address))
		return false;

	u32 index = walk_place_mapping(w);

	walk_drop_mapping(w, index);
	w->recent[bounded(index, RECENT_MAPPINGS)] =
		(struct recent_mapping){ w->mapping, w->found.handle, w->found.stamp };
	return true;
}
