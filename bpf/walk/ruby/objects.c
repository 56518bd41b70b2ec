/* Ruby's strings, arrays and IDs. */
#include "walk/ruby/ruby.h"

enum {
	STRING_ON_HEAP = 1 << 13, /* RSTRING_NOEMBED */
	STRING_LENGTH_SHIFT = 14, /* RSTRING_EMBED_LEN_SHIFT */
	ARRAY_EMBEDDED = 1 << 13, /* RARRAY_EMBED_FLAG */
	ARRAY_ITEMS = 16,         /* RArray.as.ary */
	ARRAY_POINTER = 32,       /* RArray.as.heap.ptr */

	/* An operator's ID is its serial number. Any other holds it shifted, and is far above them.
	 */
	ID_FIRST_SHIFTED = 1024,
	ID_SHIFT = 4,        /* ID_SCOPE_SHIFT */
	IDS_PER_ARRAY = 512, /* ID_ENTRY_UNIT */
	ITEMS_PER_ID = 2,    /* ID_ENTRY_SIZE: its string, then its symbol */
};

WALKER u64 ruby_array_item(struct walk *w, u64 array, u64 index)
{
	u64 flags = ruby_flags(w, array);

	if (!w || (flags & TYPE_MASK) != TYPE_ARRAY)
		return 0;

	u64 items =
		flags & ARRAY_EMBEDDED ? array + ARRAY_ITEMS : read_u64(w, array + ARRAY_POINTER);

	return read_u64(w, items + index * 8);
}

WALKER u64 ruby_id_string(struct walk *w, u64 id)
{
	if (!w)
		return 0;

	u64 serial = id < ID_FIRST_SHIFTED ? id : id >> ID_SHIFT;
	u64 table = ruby_read_global(w, &ruby_layout(w)->id_table);

	return ruby_array_item(w, ruby_array_item(w, table, serial / IDS_PER_ARRAY),
			       serial % IDS_PER_ARRAY * ITEMS_PER_ID);
}

WALKER int ruby_add_string(struct walk *w, u32 part, u64 string)
{
	u64 flags = ruby_flags(w, string);

	if (!w || (flags & TYPE_MASK) != TYPE_STRING)
		return false;

	const struct ruby_offsets *at = ruby_at(w);
	u32 length_flags = ruby_layout(w)->traits.embedded_length_flags;

	if (flags & STRING_ON_HEAP)
		return symbol_add(w, part, read_u64(w, string + at->string_pointer),
				  read_u64(w, string + at->string_length));
	return symbol_add(w, part, string + at->string_embedded,
			  length_flags ? (flags & length_flags) >> STRING_LENGTH_SHIFT
				       : read_u64(w, string + at->string_length));
}
