/*
 * Code objects. Python frees one the moment that it is done with it, and the next takes its
 * address, as do its strings. So between walks they are known by the content of their names.
 */
#include "walk/python/python.h"

enum {
	/* In the digest of a file's name. */
	IS_MADE = 1
};

WALKER int python_begin_frames(struct walk *w)
{
	if (!w)
		return 0;

	struct python_state *state = python_state(w);

	for (u32 i = 0; i < PYTHON_DIGESTS; i++)
		state->digests[i].address = state->digests[i].digest = 0;
	state->code_type = global_address(w, &python_layout(w)->code_type);
	state->frame_page = 0;
	state->table_budget = 2 * PYTHON_MAX_TABLE_BYTES;
	return 0;
}

WALKER int python_read_code(struct walk *w, u64 address)
{
	if (!w || !python_copy_all(w, address, python_layout(w)->code_bytes))
		return false;

	const struct python_offsets *at = python_at(w);

	python_state(w)->code = (struct python_code){
		.name = python_field(w, at->code_name),
		.file = python_field(w, at->code_file),
		.lines = python_field(w, at->code_lines),
		.shape = hash_mix(address, python_field(w, at->bytes_length)),
		.first_line = (s32)python_small_field(w, at->code_first_line),
	};
	return python_field(w, at->object_type) == python_state(w)->code_type;
}

static inline u64 string_digest(struct walk *w, u64 string)
{
	return python_open_string(w, string) ? python_data_digest(w) : 0;
}

/* Code that is made at run time has a name such as <string> for its file. */
static inline u64 file_digest(struct walk *w, u64 string)
{
	const struct python_state *state = python_state(w);

	if (!python_open_string(w, string))
		return 0;

	bool is_made = (u8)python_field(w, state->data.address - string) == '<';
	u64 digest = python_data_digest(w);

	return digest ? (digest & ~(u64)IS_MADE) | (is_made ? IS_MADE : 0) : 0;
}

/*
 * Names are always read. Reading line tables too would double the cost, so that of a function from
 * a real file is taken to be the same while its name, first line, size and addresses all are.
 */
WALKER u64 python_code_digest(struct walk *w)
{
	if (!w)
		return 0;

	const struct python_code *code = &python_state(w)->code;
	struct python_digest *file = python_digest_slot(w, code->file);
	u64 lines = hash_mix(code->lines, code->shape);

	if (file->address != code->file)
		*file = (struct python_digest){ code->file, file_digest(w, code->file) };
	if (file->digest & IS_MADE)
		lines = python_open_bytes(w, code->lines) ? python_data_digest(w) : 0;

	u64 name = string_digest(w, code->name);

	if (!file->digest || !name || !lines)
		return 0;
	return hash_mix(hash_mix(hash_mix(name, code->first_line), file->digest), lines);
}

static inline bool add_string(struct walk *w, u32 part, u64 string)
{
	const struct python_data *data = &python_state(w)->data;

	if (!python_open_string(w, string))
		return false;
	w->symbol.flags |= data->width << 8 * part;
	return symbol_add(w, part, data->address, data->bytes);
}

WALKER u64 python_code_symbol(struct walk *w)
{
	if (!w)
		return 0;

	const struct python_code *code = &python_state(w)->code;

	symbol_begin(w);
	w->symbol.first_line = code->first_line;
	if (!add_string(w, PYTHON_NAME, code->name) || !add_string(w, PYTHON_FILE, code->file))
		return 0;
	return symbol_finish(w);
}
