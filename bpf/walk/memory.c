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

static inline u64 page_of(u64 address)
{
	return address & ~(u64)(PAGE_BYTES - 1);
}

static inline u64 word_in(const struct window *window, u64 address)
{
	return window->words[bounded(address / 8, PAGE_BYTES / 8)];
}

WALKER u64 window_u64(struct walk *w, u32 window, u64 address)
{
	if (!w)
		return 0;

	struct window *own = &w->windows[bounded(window, WINDOWS)];

	if (address % 8)
		return read_u64(w, address);
	if (own->address != page_of(address)) {
		own->address = ~0ULL;
		if (!env_read(w, own->words, PAGE_BYTES, page_of(address))) {
			w->fault = true;
			return 0;
		}
		own->address = page_of(address);
	}
	return word_in(own, address);
}

WALKER u64 window_peek(struct walk *w, u32 window, u64 address)
{
	if (!w)
		return 0;

	const struct window *own = &w->windows[bounded(window, WINDOWS)];

	if (address % 8 || own->address != page_of(address))
		return read_u64(w, address);
	return word_in(own, address);
}

WALKER int walk_find_mapping(struct walk *w, u64 address)
{
	if (!w)
		return false;
	if (mapping_contains(&w->mapping, address))
		return true;
	for (u32 i = 0; i < RECENT_MAPPINGS; i++) {
		if (mapping_contains(&w->recent[i], address)) {
			w->mapping = w->recent[i];
			return true;
		}
	}
	if (!env_find_mapping(w, address))
		return false;
	w->recent[bounded(w->recent_count++, RECENT_MAPPINGS)] = w->mapping;
	return true;
}

WALKER int memo_find(struct walk *w, u64 key)
{
	const volatile struct memo *memo = w ? env_memo(w, key % MEMO_ENTRIES) : NULL;

	if (!memo)
		return false;

	u64 first = memo->values[0], second = memo->values[1];

	w->remembered[0] = first;
	w->remembered[1] = second;
	return memo->check == hash_mix(key ^ first, second);
}

WALKER int memo_store(struct walk *w, u64 key)
{
	struct memo *memo = w ? env_memo(w, key % MEMO_ENTRIES) : NULL;

	if (!memo)
		return 0;
	memo->values[0] = w->remembered[0];
	memo->values[1] = w->remembered[1];
	memo->check = hash_mix(key ^ w->remembered[0], w->remembered[1]);
	return 0;
}
