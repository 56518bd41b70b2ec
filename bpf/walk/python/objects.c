/* Strings and bytes objects. Most come in one read, with their header. */
#include "walk/python/python.h"

enum {
	/* The header, and most names, paths and tables. */
	FIRST_COPY_BYTES = 160,
	/* PyASCIIObject.state, from the lowest bit of kind. */
	STATE_KIND = 7,
	STATE_COMPACT = 1 << 3,
	STATE_ASCII = 1 << 4,
	MAX_LENGTH = 1 << 30,
};

static ALWAYS_INLINE bool copy(struct walk *w, u64 address, u32 bytes)
{
	struct python_state *state = python_state(w);
	u64 in_page = PAGE_BYTES - address % PAGE_BYTES;

	state->copy_address = address;
	state->copy_bytes = bytes;
	if (env_read(w, state->copy, bounded(bytes - 1, PYTHON_HEADER_BYTES) + 1, address))
		return true;
	state->copy_bytes = in_page;
	if (in_page < bytes &&
	    env_read(w, state->copy, bounded(in_page - 1, PYTHON_HEADER_BYTES) + 1, address))
		return true;
	state->copy_bytes = 0;
	return false;
}

WALKER int python_copy(struct walk *w, u64 address, u32 bytes)
{
	return w && copy(w, address, bytes);
}

static ALWAYS_INLINE bool copy_header(struct walk *w, u64 object, u32 header_bytes)
{
	return copy(w, object, FIRST_COPY_BYTES) && python_state(w)->copy_bytes >= header_bytes;
}

WALKER int python_open_string(struct walk *w, u64 string)
{
	if (!w || !copy_header(w, string, python_at(w)->string_ascii_data))
		return false;

	const struct python_traits *traits = &python_layout(w)->traits;
	const struct python_offsets *at = python_at(w);
	u64 bits = python_small_field(w, at->string_state) >> traits->string_kind_shift;
	u64 length = python_field(w, at->string_length);
	u64 width = bits & STATE_KIND;
	u64 address = string + at->string_ascii_data;

	if (length > MAX_LENGTH || (width != 1 && width != 2 && width != 4))
		return false;
	/* An instance of a subclass of str keeps its characters elsewhere. */
	if (!(bits & STATE_COMPACT))
		address = read_u64(w, address + traits->string_extra_bytes);
	else if (!(bits & STATE_ASCII))
		address += traits->string_extra_bytes;
	python_state(w)->data = (struct python_data){ address, length * width, width };
	return true;
}

WALKER int python_open_bytes(struct walk *w, u64 object)
{
	if (!w || !copy_header(w, object, python_at(w)->bytes_data))
		return false;

	u64 length = python_field(w, python_at(w)->bytes_length);

	python_state(w)->data =
		(struct python_data){ object + python_at(w)->bytes_data, length, 1 };
	return length <= MAX_LENGTH;
}

/* Folds in that many bytes of the copy, from an aligned offset. */
WALKER u64 python_digest_copy(struct walk *w, u64 digest, u64 offset, u64 bytes)
{
	if (!w)
		return 0;
	for (u64 done = 0; done < PYTHON_HEADER_BYTES && done + 16 <= bytes; done += 16)
		digest = hash_pair(digest, python_field(w, offset + done),
				   python_field(w, offset + done + 8));
	if (bytes & 8)
		digest = hash_mix(digest, python_field(w, offset + bytes - 8));
	if (bytes % 8)
		digest = hash_mix(digest, python_field(w, offset + bytes) << (64 - bytes % 8 * 8));
	return digest;
}

WALKER u64 python_data_digest(struct walk *w)
{
	if (!w)
		return 0;

	const struct python_state *state = python_state(w);
	const struct python_data *data = &state->data;
	u64 bytes = data->bytes < SYMBOL_PART_BYTES ? data->bytes : SYMBOL_PART_BYTES;
	u64 offset = data->address - state->copy_address;
	u64 digest = hash_mix(data->bytes, data->width << 32);

	if (offset % 8 == 0 && offset <= state->copy_bytes && bytes <= state->copy_bytes - offset)
		return python_digest_copy(w, digest, offset, bytes);
	for (u64 done = 0; done < SYMBOL_PART_BYTES && done < bytes; done += PYTHON_HEADER_BYTES) {
		u64 part = bytes - done < PYTHON_HEADER_BYTES ? bytes - done : PYTHON_HEADER_BYTES;

		if (!python_copy_all(w, data->address + done, part))
			return 0;
		digest = python_digest_copy(w, digest, 0, part);
	}
	return digest;
}
