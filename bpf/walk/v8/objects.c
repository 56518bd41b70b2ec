/* Reading V8's heap. These call nothing further, since they are at the end of the deepest chains.
 */
#include "walk/v8/v8.h"

enum {
	NO_TYPE = 1 << 16,
	MAX_NUMBER_BYTES = 8,
	NUMBER_BITS = 7,
	HAS_MORE = 1 << NUMBER_BITS,
};

WALKER u64 v8_follow(struct walk *w, u64 object)
{
	u64 map = 0;
	u16 type = 0;

	if (!w)
		return 0;
	v8_state(w)->type = NO_TYPE;
	if (!(object & V8_TAG) || !env_read(w, &map, sizeof(map), object - V8_TAG))
		return 0;
	/* During a collection, an object that has been copied has the copy's address for a map. */
	if (!(map & V8_TAG)) {
		object = map + V8_TAG;
		env_read(w, &map, sizeof(map), map);
	}
	if (!(map & V8_TAG) || !env_read(w, &type, sizeof(type), map - V8_TAG + V8_MAP_TYPE))
		return 0;
	v8_state(w)->type = type;
	return object;
}

WALKER int v8_read_header(struct walk *w, u64 object, u32 last)
{
	return w && object & V8_TAG &&
	       env_read(w, v8_state(w)->header, 8 * bounded(last / 8, V8_HEADER_WORDS) + 8,
			object - V8_TAG);
}

WALKER int v8_move_block(struct walk *w, u32 block, u64 address)
{
	if (!w)
		return false;

	struct v8_state *state = v8_state(w);
	u64 index = bounded(block, V8_BLOCKS), start = address & -(u64)V8_BLOCK_BYTES;
	bool readable = env_read(w, state->blocks[index], V8_BLOCK_BYTES, start);

	state->block_addresses[index] = readable ? start : NO_PAGE;
	w->fault |= !readable;
	return readable;
}

WALKER u64 v8_next_number(struct walk *w)
{
	u64 number = 0;

	for (u32 i = 0; w && i < MAX_NUMBER_BYTES; i++) {
		u8 byte = v8_block_byte(w, 0, v8_state(w)->cursor++);

		number |= (u64)(byte % HAS_MORE) << i * NUMBER_BITS;
		if (byte < HAS_MORE)
			break;
	}
	return number;
}

WALKER u64 v8_bytecode_in(struct walk *w, u64 data)
{
	if (!w)
		return 0;

	const struct v8_layout *layout = v8_layout(w);

	data = v8_follow(w, data);
	if (v8_state(w)->type == layout->types.code)
		data = v8_follow(w, v8_field(w, data, layout->at.code_data));
	if (v8_state(w)->type == layout->types.interpreter_data)
		data = v8_follow(w, v8_field(w, data, V8_WRAPPED));
	return v8_state(w)->type == layout->types.bytecode ? data : 0;
}
