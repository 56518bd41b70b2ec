/* Strings: their sizes, and the text of those that are names. */
#include "runtime/python/heap/reader.h"

enum {
	MAX_CHARACTERS = 1024,
	/* Of code and tuples within constants. */
	MAX_NESTING = 32,
	/* In a string's state. The last two count from its kind. */
	INTERNED_BITS = 3,
	KIND_BITS = 7,
	IS_COMPACT = 8,
	IS_ASCII = 16,
	REPLACEMENT_CHARACTER = 0xfffd,
};

struct string {
	u64 data, length;
	u32 width;
	bool is_compact, is_ascii;
};

static struct string string_of(struct reader *reader, const struct object *object)
{
	const struct python_layout *walker = reader->walker;
	u32 state = (u32)py_field(reader, object, walker->at.string_state) >>
		    walker->traits.string_kind_shift;
	struct string string = { object->address + walker->at.string_ascii_data,
				 py_field(reader, object, walker->at.string_length),
				 state & KIND_BITS, state & IS_COMPACT, state & IS_ASCII };

	if (!string.is_compact || !string.is_ascii)
		string.data += walker->traits.string_extra_bytes;
	if (!string.is_compact)
		string.data = py_word(reader, string.data);
	return string;
}

/* A compact string is shorter than its type says, so this may wrap around. */
u64 py_measure_string(struct reader *reader, const struct object *object)
{
	struct string string = string_of(reader, object);
	u64 bytes = py_extent(reader, string.data, string.length + 1, string.width);

	if (!string.is_ascii) {
		u64 encoded = py_field(reader, object, reader->at.string_utf8_length);

		bytes += encoded && encoded <= bytes * sizeof(gunichar) ? encoded + 1 : 0;
	}
	return string.is_compact ? string.data - object->address + bytes - object->shape->basic_size
				 : bytes;
}

char *py_text(struct reader *reader, u64 address)
{
	struct object object;
	char data[MAX_CHARACTERS * sizeof(gunichar)];

	if (!py_load(reader, address, &object) || !(object.shape->flags & TYPE_OF_STRINGS))
		return NULL;

	struct string string = string_of(reader, &object);

	if (string.length > MAX_CHARACTERS || !string.width || string.width > sizeof(gunichar) ||
	    !process_read(reader->process, string.data, data, string.length * string.width))
		return NULL;

	GString *text = g_string_sized_new(string.length);

	for (u64 i = 0; i < string.length; i++) {
		gunichar c = 0;

		memcpy(&c, data + i * string.width, string.width);
		g_string_append_unichar(text,
					c && g_unichar_validate(c) ? c : REPLACEMENT_CHARACTER);
	}
	return g_string_free(text, FALSE);
}

char *py_c_text(struct reader *reader, u64 address)
{
	char text[MAX_CHARACTERS];

	for (size_t i = 0; i < sizeof(text); i++) {
		text[i] = (char)py_read(reader, address + i, 1);
		if (!text[i])
			return i && g_utf8_validate(text, -1, NULL) ? g_strdup(text) : NULL;
	}
	return NULL;
}

bool py_is_interned(struct reader *reader, u64 string)
{
	return py_is(reader, string, TYPE_OF_STRINGS) &&
	       py_read(reader, string + reader->walker->at.string_state, 1) & INTERNED_BITS;
}

u32 py_name(struct reader *reader, const char *text)
{
	return text ? heap_add_name(reader->graph, &(struct heap_name){ text }) : HEAP_NONE;
}

u32 py_mark_name(struct reader *reader, const char *text)
{
	return heap_add_name(reader->graph, &(struct heap_name){ text, .is_mark = true });
}

static void note_constant(struct reader *reader, u64 address, u32 depth);

static void note_field(struct reader *reader, u64 code, u32 offset, u32 depth)
{
	if (offset)
		note_constant(reader, py_word(reader, code + offset), depth);
}

/* All modules share these names, so they get a root of their own. */
static void note_name(struct reader *reader, u64 string)
{
	if (g_hash_table_contains(reader->code_names, ADDRESS_KEY(string)) ||
	    !py_is_interned(reader, string))
		return;
	g_hash_table_insert(reader->code_names, ADDRESS_KEY(string), NULL);
	py_add_root(reader, string, reader->names_mark, HOLD_OF_PROGRAM);
}

static void note_constant(struct reader *reader, u64 address, u32 depth)
{
	const struct python_heap_offsets *at = &reader->at;
	const struct shape *shape = py_identify(reader, address, NULL);

	if (!shape || depth > MAX_NESTING)
		return;
	if (shape->flags & TYPE_OF_STRINGS) {
		note_name(reader, address);
	} else if (shape->flags & TYPE_OF_TUPLES &&
		   g_hash_table_add(reader->searched_code, ADDRESS_KEY(address))) {
		u64 length = py_tuple_length(reader, address);

		for (u64 i = 0, item; i < length; i++) {
			if (!(item = py_word(reader, address + at->tuple_items + i * WORD)))
				return;
			note_constant(reader, item, depth + 1);
		}
	} else if (g_str_equal(shape->kind->type, "code") &&
		   g_hash_table_add(reader->searched_code, ADDRESS_KEY(address))) {
		note_field(reader, address, at->code_names, depth + 1);
		note_field(reader, address, at->code_locals, depth + 1);
		note_field(reader, address, at->code_constants, depth + 1);
	}
}

void py_note_code(struct reader *reader, u64 code)
{
	note_constant(reader, code, 0);
}

u32 py_attribute_name(struct reader *reader, u64 key)
{
	gpointer id;

	if (!g_hash_table_lookup_extended(reader->code_names, ADDRESS_KEY(key), NULL, &id))
		return HEAP_NONE;
	if (!id) {
		g_autofree char *text = py_text(reader, key);

		id = GUINT_TO_POINTER(py_name(reader, text));
		g_hash_table_insert(reader->code_names, ADDRESS_KEY(key), id);
	}
	return GPOINTER_TO_UINT(id);
}
