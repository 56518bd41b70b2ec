/* The names of classes and modules. */
#include "walk/ruby/ruby.h"

enum {
	/* struct st_table and its entries. */
	TABLE_ENTRIES_BOUND = 40,
	TABLE_ENTRIES = 48,
	ENTRY_BYTES = 24,
	ENTRY_HASH = 0,
	ENTRY_KEY = 8,
	ENTRY_VALUE = 16,

	SHAPE_ID_SHIFT = 32,
	MAX_CLASS_VARIABLES = 128,
	FIRST_VARIABLE = 0,
};

/* RESERVED_HASH_VAL. A copy of a class has its original's name in an entry that is marked so. */
#define DELETED_HASH (~0ULL)

/* From both ends in turn: a class is named either before it gets its variables, or after. */
static inline u64 variable_in_table(struct walk *w, u64 klass, u64 id)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 table = read_u64(w, read_u64(w, klass + at->class_extension) + at->extension_variables);

	if (!table)
		return 0;

	u64 count = read_u64(w, table + TABLE_ENTRIES_BOUND);
	u64 entries = read_u64(w, table + TABLE_ENTRIES);

	for (u32 i = 0; i < MAX_CLASS_VARIABLES && i < count; i++) {
		u64 entry = entries + (i % 2 ? count - 1 - i / 2 : i / 2) * ENTRY_BYTES;

		ruby_state(w)->variable_id = read_u64(w, entry + ENTRY_KEY);
		if ((id == FIRST_VARIABLE || ruby_state(w)->variable_id == id) &&
		    read_u64(w, entry + ENTRY_HASH) != DELETED_HASH)
			return read_u64(w, entry + ENTRY_VALUE);
	}
	return 0;
}

/* A shape names the last variable that was added, and its parent has those before. */
static inline u64 variable_in_shapes(struct walk *w, u64 klass, u64 id)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 shapes = read_u64(w, ruby_state(w)->vm + at->vm_shapes);
	u64 shape = shapes + (read_u64(w, klass) >> SHAPE_ID_SHIFT) * at->shape_size;

	for (u32 i = 0; i < MAX_CLASS_VARIABLES; i++) {
		u64 count = read_u32(w, shape + at->shape_next_index);

		if (!count)
			break;
		ruby_state(w)->variable_id = read_u64(w, shape + at->shape_name);
		if (id == FIRST_VARIABLE ? count == 1 : ruby_state(w)->variable_id == id)
			return read_u64(w,
					read_u64(w, klass + at->class_variables) + (count - 1) * 8);
		shape = shapes + (u64)read_u32(w, shape + at->shape_parent) * at->shape_size;
	}
	return 0;
}

WALKER u64 ruby_class_variable(struct walk *w, u64 klass, u64 id)
{
	if (!w)
		return 0;
	if (ruby_layout(w)->traits.class_names == RUBY_NAMES_IN_TABLE)
		return variable_in_table(w, klass, id);
	return variable_in_shapes(w, klass, id);
}

/*
 * The IDs of __classpath__ and __attached__ are made at boot. Each is the first variable of a
 * class that is easy to find: of Object, and of its singleton class.
 */
static inline u64 hidden_variable(struct walk *w, u64 klass, u64 example)
{
	u64 key = hash_pair(w->epoch, example, RUBY_CLASS_PATH);

	if (!cache_find(w, key)) {
		if (!ruby_class_variable(w, example, FIRST_VARIABLE))
			return 0;
		w->cached[0] = ruby_state(w)->variable_id;
		if (!w->fault)
			cache_store(w, key);
	}
	return ruby_class_variable(w, klass, w->cached[0]);
}

static inline bool is_module(u64 flags)
{
	return (flags & TYPE_MASK) == TYPE_CLASS || (flags & TYPE_MASK) == TYPE_MODULE;
}

WALKER int ruby_add_class(struct walk *w, u64 klass)
{
	u64 flags = ruby_flags(w, klass);

	if (!w || !is_module(flags))
		return false;

	const struct ruby_layout *layout = ruby_layout(w);
	bool in_fields = layout->traits.class_names == RUBY_NAMES_IN_FIELDS;
	u64 object = in_fields ? 0 : ruby_read_global(w, &layout->object_class);

	if ((flags & TYPE_MASK) == TYPE_CLASS && flags & layout->traits.singleton_flag) {
		w->symbol.flags |= RUBY_SINGLETON;
		klass = in_fields ? read_u64(w, klass + layout->at.class_attached)
				  : hidden_variable(w, klass, read_u64(w, object + OBJECT_CLASS));
		if (!is_module(ruby_flags(w, klass)))
			return false;
	}
	return ruby_add_string(w, RUBY_CLASS_PATH,
			       in_fields ? read_u64(w, klass + layout->at.class_path)
					 : hidden_variable(w, klass, object));
}
