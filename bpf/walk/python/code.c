/*
 * Code objects. Python frees one the moment that it is done with it, and the next takes its
 * address, as do its strings. So between walks they are known only by their content.
 */
#include "walk/python/python.h"

WALKER int python_forget_code(struct walk *w)
{
	if (!w)
		return 0;

	struct python_state *state = python_state(w);

	for (u32 i = 0; i < PYTHON_DIGESTS; i++)
		state->digests[i].address = state->digests[i].digest = 0;
	state->code_type = global_address(w, &python_layout(w)->code_type);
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
		.first_line = (s32)python_small_field(w, at->code_first_line),
	};
	return python_field(w, at->object_type) == python_state(w)->code_type;
}

static inline u64 string_digest(struct walk *w, u64 string)
{
	return python_open_string(w, string) ? python_data_digest(w) : 0;
}

WALKER u64 python_code_digest(struct walk *w)
{
	if (!w)
		return 0;

	const struct python_code *code = &python_state(w)->code;
	struct python_digest *file = python_digest_slot(w, code->file);

	if (file->address != code->file)
		*file = (struct python_digest){ code->file, string_digest(w, code->file) };

	u64 name = string_digest(w, code->name);
	u64 lines = python_open_bytes(w, code->lines) ? python_data_digest(w) : 0;

	if (!file->digest || !name || !lines)
		return 0;
	/* The digest does not cover all of a long table, so that is known by its place as well. */
	if (python_state(w)->data.bytes > SYMBOL_PART_BYTES)
		lines = hash_mix(lines ^ w->epoch, code->lines);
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
