/*
 * Searches the interpreter's own variables. Their caches and free lists have stale pointers, so
 * most of what they point to is only added, and left to its count of references.
 */
#include "runtime/python/heap/reader.h"

enum {
	/* From 3.12 a built-in type's dict and subclasses are this near to a pointer to it. */
	FIRST_WITH_TYPE_STATE = 312,
	TYPE_STATE_WORDS = 3,
	LEAST_INTERNED_STRINGS = 256,
};

/* It maps each string to itself. */
static bool is_table_of_interned(struct reader *reader, u64 dict)
{
	struct entries entries;

	py_entries_begin(&entries, reader, dict);
	return entries.count >= LEAST_INTERNED_STRINGS && py_entries_next(&entries) &&
	       entries.key == entries.value && py_is_interned(reader, entries.key);
}

static void add_found(struct reader *reader, u64 address, bool is_near_type)
{
	const struct shape *shape = py_recognise(reader, address);

	if (!shape)
		return;
	py_object(reader, address);
	if (shape->flags & TYPE_OF_TYPES)
		py_add_root(reader, address, reader->types_mark, HOLD_OF_RUNTIME);
	if (!(shape->flags & TYPE_OF_DICTS))
		return;
	py_mark(reader, address, IS_DICT);
	if (is_table_of_interned(reader, address))
		py_add_root(reader, address, reader->names_mark, HOLD_OF_RUNTIME);
	else if (is_near_type)
		py_add_root(reader, address, reader->types_mark, HOLD_OF_RUNTIME);
}

void py_search_statics(struct reader *reader, struct address_range range)
{
	u64 type_state_end = 0;

	for (u64 at = (range.start + WORD - 1) / WORD * WORD; at + WORD <= range.end; at += WORD) {
		u64 word = py_word(reader, at), object = at - reader->walker->at.object_type;

		if (word == reader->type_of_types && py_shape(reader, object))
			py_hold_static_type(reader, object);
		if (!range_contains(&reader->image, word))
			add_found(reader, word, at <= type_state_end);
		else if (reader->at.version >= FIRST_WITH_TYPE_STATE &&
			 py_is(reader, word, TYPE_OF_TYPES))
			type_state_end = at + TYPE_STATE_WORDS * WORD;
	}
}
