/*
 * What walkers do several times for every frame. It is inlined: with the kernel's mitigations a
 * return can cost 20 ns, which is more than any of these.
 */
#pragma once

#define WITH_FLAGS(kind, flags) ((kind) | (flags) << 16)

static ALWAYS_INLINE int walk_push(struct walk *w, u32 kind_and_flags, u64 id, u32 position)
{
	u64 index = opaque(w->frame_count);

	if (index >= FRAME_ROOM)
		return 0;
	w->frame_count++;
	w->frames[index] = (struct raw_frame){ id, position, kind_and_flags, kind_and_flags >> 16 };
	return 0;
}

/* The address is that of an aligned word in the window. */
static ALWAYS_INLINE bool window_holds(const struct window *window, u64 address)
{
	return (address & ~(u64)(PAGE_BYTES - 8)) == window->address;
}

static ALWAYS_INLINE u64 window_word(const struct window *window, u64 address)
{
	return window->words[bounded(address / 8, PAGE_BYTES / 8)];
}

/* A word, through a window, which moves to its page. The native walk uses window 0. */
static ALWAYS_INLINE u64 window_u64(struct walk *w, u32 window, u64 address)
{
	const struct window *own = &w->windows[window % WINDOWS];

	return window_holds(own, address) ? window_word(own, address)
					  : window_move(w, window, address);
}

/* The same, but an address outside the window leaves it where it is. */
static ALWAYS_INLINE u64 window_peek(struct walk *w, u32 window, u64 address)
{
	const struct window *own = &w->windows[window % WINDOWS];

	return window_holds(own, address) ? window_word(own, address) : read_u64(w, address);
}

static ALWAYS_INLINE u64 block_index(u64 address)
{
	return bounded(address / BLOCK_READ_BYTES ^ address / PAGE_BYTES, READ_BLOCKS);
}

static ALWAYS_INLINE void forget_blocks(struct walk *w)
{
	for (u32 i = 0; i < READ_BLOCKS; i++)
		w->block_addresses[i] = NO_PAGE;
}

/* False if the address's block cannot be read. It does not set fault. */
static ALWAYS_INLINE bool block_load(struct walk *w, u64 address)
{
	u64 start = address & ~(u64)(BLOCK_READ_BYTES - 1), index = block_index(address);

	if (w->block_addresses[index] == start)
		return true;
	w->block_addresses[index] = NO_PAGE;
	if (!env_read(w, w->blocks[index], BLOCK_READ_BYTES, start))
		return false;
	w->block_addresses[index] = start;
	return true;
}

/* From 1 to 8 bytes of one word of the block that was just loaded. */
static ALWAYS_INLINE u64 block_value(const struct walk *w, u64 address, u32 bytes)
{
	u64 word = w->blocks[block_index(address)][bounded(address / 8, BLOCK_READ_BYTES / 8)];

	return word >> address % 8 * 8 & ~0ULL >> (64 - 8 * bytes) % 64;
}

static ALWAYS_INLINE bool cache_find_local(struct walk *w, u64 key)
{
	const struct local_cache_entry *entry = &w->local_cache[bounded(key, LOCAL_CACHE_ENTRIES)];

	w->cached[0] = entry->values[0];
	w->cached[1] = entry->values[1];
	return entry->key == (key ^ w->generation);
}

/* True, with w->cached set, if cache_store has stored something under the key, a hash. */
static ALWAYS_INLINE bool cache_find(struct walk *w, u64 key)
{
	return cache_find_local(w, key) || cache_find_shared(w, key);
}

/* Completes a native step, and gives an enum step. */
static ALWAYS_INLINE int native_return(struct walk *w, u64 pc, u64 sp)
{
	if (w->fault)
		return native_end(w, END_UNREADABLE_STACK);
	w->stack.registers.pc = pc;
	w->stack.registers.general[REGISTER_SP] = sp;
	w->stack.registers.interrupted = false;
	return STEP_ON;
}

/* Hands the sample to user space, from this frame on, whose code is in that file or in none. */
static ALWAYS_INLINE int native_finish_later(struct walk *w, u64 file)
{
	w->stack.unknown_file = file;
	return native_end(w, END_UNKNOWN_FILE);
}
