/* The code cache: from an address to its CodeBlob, and the name of one that is not a method. */
#include "walk/hotspot/hotspot.h"

enum {
	MAX_CODE_HEAPS = 4,
	FREE_SEGMENT = 0xff,
	/* A hop is up to 254 segments, but blocks that were merged leave shorter ones. */
	MAX_HOPS = 4096,
	/* StubCodeDesc, which vmStructs leaves out. */
	STUB_NEXT = 0,
	STUB_NAME = 16,
	STUB_BEGIN = 24,
	STUB_END = 32,
	MAX_STUBS = 2048,
	STUB_ALIGNMENT = 8,
	NAME_BYTES = 64,
};

/* Each byte of the segment map says how far to go back towards the block's first segment. */
static ALWAYS_INLINE int hop_back(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 hop = hotspot_read(w, state->cursor, 1);

	if (!hop || hop == FREE_SEGMENT || hop > state->cursor - state->low)
		return STEP_DONE;
	state->cursor -= hop;
	return STEP_ON;
}

DEFINE_LOOP(hop_to_block, hop_back)

WALKER u64 hotspot_blob_in_heap(struct walk *w, u64 heap, u64 address)
{
	if (!w)
		return 0;

	const struct hotspot_fields *at = hotspot_at(w);
	struct hotspot_state *state = hotspot_state(w);
	u64 low = hotspot_get(w, heap + at->heap_memory.offset, at->space_low);

	if (address - low >= hotspot_get(w, heap + at->heap_memory.offset, at->space_high) - low)
		return 0;

	u32 shift = hotspot_get(w, heap, at->heap_segment_shift) % 64;

	state->low = hotspot_get(w, heap + at->heap_segment_map.offset, at->space_low);
	state->cursor = state->low + ((address - low) >> shift);
	hop_to_block(w, MAX_HOPS);

	u64 block = low + ((state->cursor - state->low) << shift);
	u64 blob = block + hotspot_layout(w)->block_bytes;

	if (hotspot_read(w, state->cursor, 1) || !hotspot_get(w, block, at->block_used) ||
	    address - blob >= hotspot_get(w, blob, at->blob_bytes))
		return 0;
	return blob;
}

WALKER u64 hotspot_find_blob(struct walk *w, u64 address)
{
	if (!w)
		return 0;

	u64 heaps = w->runtime.bias + hotspot_layout(w)->globals.code_heaps, count = 1;

	if (hotspot_at(w)->array_items.bytes) {
		u64 array = hotspot_word(w, heaps);

		count = hotspot_get(w, array, hotspot_at(w)->array_length);
		heaps = hotspot_get(w, array, hotspot_at(w)->array_items);
	}
	for (u64 i = 0; i < MAX_CODE_HEAPS && i < count; i++) {
		u64 blob = hotspot_blob_in_heap(w, hotspot_word(w, heaps + 8 * i), address);

		if (blob)
			return w->fault ? 0 : blob;
	}
	return 0;
}

WALKER u64 hotspot_blob_address(struct walk *w, u32 base, u32 offset)
{
	if (!w)
		return 0;

	u64 start = base ? hotspot_blob_get(w, (union hotspot_field){ .bits = base })
			 : hotspot_state(w)->blob;

	return start + (s32)hotspot_blob_get(w, (union hotspot_field){ .bits = offset });
}

static ALWAYS_INLINE int try_next_stub(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);

	if (!state->cursor || (state->wanted >= hotspot_word(w, state->cursor + STUB_BEGIN) &&
			       state->wanted < hotspot_word(w, state->cursor + STUB_END)))
		return STEP_DONE;
	state->cursor = hotspot_word(w, state->cursor + STUB_NEXT);
	return STEP_ON;
}

DEFINE_LOOP(search_stubs, try_next_stub)

/* One blob holds hundreds of routines. Those are never freed, so their names can be kept. */
static ALWAYS_INLINE u64 hotspot_routine_name(struct walk *w, u64 address)
{
	if (!hotspot_layout(w)->symbols.stub_list)
		return 0;

	struct hotspot_state *state = hotspot_state(w);
	u64 key = hash_mix(hash_mix(w->epoch, state->blob), address / STUB_ALIGNMENT);

	if (cache_find(w, key))
		return w->cached[0];
	state->wanted = address;
	state->cursor = hotspot_word(w, w->runtime.bias + hotspot_layout(w)->symbols.stub_list);
	search_stubs(w, MAX_STUBS);
	w->cached[0] = state->cursor ? hotspot_word(w, state->cursor + STUB_NAME) : 0;
	w->cached[1] = 0;
	if (!w->fault)
		cache_store(w, key);
	return w->cached[0];
}

WALKER u64 hotspot_stub_symbol(struct walk *w, u64 address)
{
	if (!w)
		return 0;

	u64 name = hotspot_blob_get(w, hotspot_at(w)->blob_name);

	/* "StubRoutines ..." */
	if (code_begins(hotspot_code_at(w, name), TEXT_OF('S', 't', 'u', 'b'), 4))
		name = hotspot_routine_name(w, address) ?: name;
	symbol_begin(w);
	w->symbol.flags = HOTSPOT_STUB;
	if (symbol_add(w, HOTSPOT_METHOD, name, NAME_BYTES))
		return symbol_finish(w);
	/* Notes which of the two pages is absent. */
	hotspot_read(w, name, 1);
	hotspot_read(w, name + NAME_BYTES - 1, 1);
	return 0;
}
