/* Reading the target's memory, and remembering what was worked out from it. */
#include "walk/walk.h"

/* The host's readers may outlast a walk, and wait for a value to change. */
static ALWAYS_INLINE u64 read_value(struct walk *w, u64 address, u32 bytes)
{
	u64 value = 0;
	bool in_block = ENV_IN_KERNEL && address % 8 + bytes <= 8;

	if (in_block ? block_load(w, address)
		     : env_read(w, &value, bounded(bytes - 1, sizeof(value)) + 1, address))
		return in_block ? block_value(w, address, bytes) : value;
	w->fault = true;
	return 0;
}

WALKER u64 read_u64(struct walk *w, u64 address)
{
	return w ? read_value(w, address, sizeof(u64)) : 0;
}

WALKER u64 read_unsigned(struct walk *w, u64 address, u32 bytes)
{
	return w ? read_value(w, address, bytes) : 0;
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
	if (!w)
		return 0;

	struct cache_entry *entry = env_cache_entry(w, key % CACHE_ENTRIES);

	keep_local(w, key);
	if (!entry)
		return 0;
	entry->values[0] = w->cached[0];
	entry->values[1] = w->cached[1];
	entry->check = hash_mix(key ^ w->generation ^ w->cached[0], w->cached[1]);
	return 0;
}
