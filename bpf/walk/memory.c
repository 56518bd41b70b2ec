/* Reading the target's memory and mappings, and remembering what was worked out from them. */
#include "walk/walk.h"

WALKER u64 read_u64(struct walk *w, u64 address)
{
	u64 value = 0;

	if (w && !env_read(w, &value, sizeof(value), address))
		w->fault = true;
	return value;
}

WALKER u64 read_unsigned(struct walk *w, u64 address, u32 bytes)
{
	u64 value = 0;

	if (w && !env_read(w, &value, bounded(bytes - 1, sizeof(value)) + 1, address))
		w->fault = true;
	return value;
}

WALKER u64 window_move(struct walk *w, u32 window, u64 address)
{
	if (!w)
		return 0;

	struct window *own = &w->windows[bounded(window, WINDOWS)];
	u64 page = address & ~(u64)(PAGE_BYTES - 1);

	if (address % 8)
		return read_u64(w, address);
	own->address = NO_PAGE;
	if (!env_read(w, own->words, PAGE_BYTES, page)) {
		w->fault = true;
		return 0;
	}
	own->address = page;
	return window_word(own, address);
}

static ALWAYS_INLINE void drop_stale_mappings(struct walk *w)
{
	u64 version = env_mappings_version(w);

	if (!version || version != w->mappings_version)
		for (u32 i = 0; i < RECENT_MAPPINGS; i++)
			w->recent[i].start = w->recent[i].end = 0;
	w->mappings_version = version;
	w->recent_are_fresh = true;
}

WALKER int walk_find_mapping(struct walk *w, u64 address)
{
	if (!w)
		return false;
	if (mapping_contains(&w->mapping, address))
		return true;
	if (!w->recent_are_fresh)
		drop_stale_mappings(w);
	for (u32 i = 0; i < RECENT_MAPPINGS; i++) {
		if (mapping_contains(&w->recent[i], address)) {
			w->mapping = w->recent[i];
			return true;
		}
	}
	if (!env_find_mapping(w, address))
		return false;
	/* User space is about to say more of this file. */
	if (w->mapping.executable && w->mapping.file &&
	    (!w->mapping.info.has_table || w->mapping.info.unchecked))
		w->mappings_version = 0;
	w->recent[bounded(w->recent_count++, RECENT_MAPPINGS)] = w->mapping;
	return true;
}

static ALWAYS_INLINE void keep_local(struct walk *w, u64 key)
{
	w->local_cache[bounded(key, LOCAL_CACHE_ENTRIES)] =
		(struct local_cache_entry){ key ^ w->generation, { w->cached[0], w->cached[1] } };
}

WALKER int cache_find_shared(struct walk *w, u64 key)
{
	const volatile struct cache_entry *entry =
		w ? env_cache_entry(w, key % CACHE_ENTRIES) : NULL;

	if (!entry)
		return false;

	u64 first = entry->values[0], second = entry->values[1];

	w->cached[0] = first;
	w->cached[1] = second;
	if (entry->check != hash_mix(key ^ w->generation ^ first, second))
		return false;
	keep_local(w, key);
	return true;
}

WALKER int cache_store(struct walk *w, u64 key)
{
	struct cache_entry *entry = w ? env_cache_entry(w, key % CACHE_ENTRIES) : NULL;

	if (!entry)
		return 0;
	keep_local(w, key);
	entry->values[0] = w->cached[0];
	entry->values[1] = w->cached[1];
	entry->check = hash_mix(key ^ w->generation ^ w->cached[0], w->cached[1]);
	return 0;
}
