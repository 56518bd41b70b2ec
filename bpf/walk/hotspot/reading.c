/* Reading the JVM's structures, whose fields lie close together, and its compressed streams. */
#include "walk/hotspot/hotspot.h"

enum {
	/* In UNSIGNED5 a byte below this is a number's last, and each has 64 times the weight. */
	FIRST_HIGH_BYTE = 192,
	BITS_PER_BYTE = 6,
	MAX_NUMBER_BYTES = 5,
};

WALKER u64 hotspot_read(struct walk *w, u64 address, u32 bytes)
{
	if (!w || !bytes)
		return 0;
	if (block_load(w, address))
		return block_value(w, address, bytes);
	hotspot_state(w)->unread = hotspot_state(w)->unread ?: address;
	w->fault = true;
	return 0;
}

WALKER u32 hotspot_next_number(struct walk *w)
{
	u32 sum = 0;

	for (u32 i = 0; w && i < MAX_NUMBER_BYTES; i++) {
		u32 byte = hotspot_read(w, hotspot_state(w)->cursor++, 1);

		sum += (byte - hotspot_layout(w)->excluded_bytes) << BITS_PER_BYTE * i;
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return sum;
}

/* 8 keeps the bounds of its code only in its one CodeHeap. */
static ALWAYS_INLINE void load_code_bounds(struct walk *w)
{
	const struct hotspot_globals *globals = &hotspot_layout(w)->globals;
	const struct hotspot_fields *at = hotspot_at(w);
	struct hotspot_state *state = hotspot_state(w);
	u64 low = w->runtime.bias + globals->code_low, high = w->runtime.bias + globals->code_high;

	if (!globals->code_low) {
		u64 memory = hotspot_word(w, w->runtime.bias + globals->code_heaps) +
			     at->heap_memory.offset;

		low = memory + at->space_low.offset;
		high = memory + at->space_high.offset;
	}
	state->code_start = hotspot_word(w, low);
	state->code_bytes = hotspot_word(w, high) - state->code_start;
}

WALKER int hotspot_load(struct walk *w)
{
	if (!w)
		return false;

	struct hotspot_state *state = hotspot_state(w);
	const struct hotspot_globals *globals = &hotspot_layout(w)->globals;
	u64 yield_stub = hotspot_layout(w)->symbols.yield_stub;

	forget_blocks(w);
	state->in_progress = false;
	state->chunk = state->yielding = state->reached = 0;
	state->yield_stub = yield_stub ? hotspot_word(w, w->runtime.bias + yield_stub) : 0;
	load_code_bounds(w);
	state->call_stub_return = hotspot_word(w, w->runtime.bias + globals->call_stub_return);

	u64 queue = hotspot_word(w, w->runtime.bias + globals->interpreter);

	state->interpreter_start = hotspot_get(w, queue, hotspot_at(w)->queue_start);
	state->interpreter_bytes = hotspot_get(w, queue, hotspot_at(w)->queue_bytes);
	state->collections = hotspot_get(w, hotspot_word(w, w->runtime.bias + globals->java_heap),
					 hotspot_at(w)->collections);
	/* Stubs run before there is an interpreter or a heap. */
	w->fault = false;
	state->loaded = state->code_start != 0;
	return state->code_start != 0;
}

WALKER u64 hotspot_code_at(struct walk *w, u64 address)
{
	u64 code = 0;

	return w && env_read(w, &code, sizeof(code), address) ? code : 0;
}
