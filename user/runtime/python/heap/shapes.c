/* Types: what they say of their objects, and what they hold themselves. */
#include "runtime/python/heap/reader.h"

enum {
	MAX_METACLASSES = 8,
	MAX_BASES = 256,
	MAX_MEMBERS = 1 << 12,
	MAX_BASIC_SIZE = 1 << 20,
	/* No more of an object than this is searched. */
	MAX_SEARCHED_BYTES = 1 << 15,
	/* T_OBJECT and T_OBJECT_EX. */
	MEMBER_OBJECT = 6,
	MEMBER_SLOT = 16,
};

/* PyMemberDef, which is part of the stable ABI. */
struct member {
	u64 name;
	int type;
	u64 offset;
	int flags;
	u64 doc;
};

static const struct kind unknown_kind = { "" };

static u64 flags_of(struct reader *reader, u64 type)
{
	return py_word(reader, type + reader->at.type_flags);
}

static u64 base_of(struct reader *reader, u64 type)
{
	return py_word(reader, type + reader->at.type_base);
}

static bool is_type(struct reader *reader, u64 type)
{
	for (u32 i = 0; i < MAX_METACLASSES && type && type % WORD == 0; i++) {
		if (type == reader->type_of_types)
			return true;
		type = py_word(reader, type + reader->walker->at.object_type);
		if (!(flags_of(reader, type) & TYPE_OF_TYPES))
			return false;
	}
	return false;
}

/* Gives the nearest base that is known. The name of a class has no dot unless C made it. */
static u64 find_kind(struct reader *reader, u64 type, const struct kind **kind)
{
	for (u32 i = 0; type && i < MAX_BASES; i++, type = base_of(reader, type)) {
		g_autofree char *name =
			py_c_text(reader, py_word(reader, type + reader->at.type_name));

		if (!name || (flags_of(reader, type) & TYPE_IS_CLASS && !strchr(name, '.')))
			continue;
		*kind = py_kind(name);
		if (*kind)
			return type;
	}
	*kind = &unknown_kind;
	return 0;
}

static struct shape *read_shape(struct reader *reader, u64 type)
{
	const struct python_heap_offsets *at = &reader->at;

	if (!is_type(reader, type))
		return NULL;

	u64 flags = flags_of(reader, type);
	u64 basic_size = py_word(reader, type + at->type_basic_size);
	u64 item_size = py_word(reader, type + at->type_item_size);

	if (basic_size < at->object_bytes || basic_size > MAX_BASIC_SIZE ||
	    item_size > MAX_BASIC_SIZE)
		return NULL;

	struct shape shape = {
		type,
		flags,
		basic_size,
		item_size,
		(flags & TYPE_IS_CONTAINER ? at->link_bytes : 0) +
			(flags & at->managed_flags ? 2 * WORD : 0),
		(s64)py_word(reader, type + at->type_dict_offset),
		(s64)py_word(reader, type + at->type_weak_list),
		flags & TYPE_IS_CLASS ? py_word(reader, type + at->class_keys) : 0,
	};

	find_kind(reader, type, &shape.kind);
	return g_memdup2(&shape, sizeof(shape));
}

struct shape *py_shape(struct reader *reader, u64 type)
{
	struct shape *shape = reader->last_shape;

	if (shape && shape->type == type)
		return shape;
	shape = g_hash_table_lookup(reader->shapes, ADDRESS_KEY(type));
	if (!shape && (shape = read_shape(reader, type)))
		g_hash_table_insert(reader->shapes, ADDRESS_KEY(type), shape);
	reader->last_shape = shape ?: reader->last_shape;
	return shape;
}

void py_shape_free(gpointer shape)
{
	g_clear_pointer(&((struct shape *)shape)->fields, g_array_unref);
	g_free(shape);
}

char *py_spell_type(struct reader *reader, const struct shape *shape, const char **file)
{
	const struct python_heap_offsets *at = &reader->at;

	if (!(shape->flags & TYPE_IS_CLASS))
		return py_c_text(reader, py_word(reader, shape->type + at->type_name));

	u64 dict = py_word(reader, shape->type + at->type_dict);
	g_autofree char *module = py_text(reader, py_lookup(reader, dict, "__module__"));
	g_autofree char *name =
		py_text(reader, py_word(reader, shape->type + at->class_qualified_name));

	if (!name || !module || g_str_equal(module, "builtins"))
		return g_steal_pointer(&name);
	*file = g_hash_table_lookup(reader->module_files, module);
	return g_strconcat(module, ".", name, NULL);
}

static void declare_members(struct reader *reader, u64 type, GArray *fields, u32 start)
{
	u64 members = py_word(reader, type + reader->at.type_members);
	struct member member;

	for (u32 i = 0; members && i < MAX_MEMBERS; i++, members += sizeof(member)) {
		if (!process_read(reader->process, members, &member, sizeof(member)) ||
		    !member.name)
			return;

		u64 index = (member.offset - start) / WORD;

		if ((member.type != MEMBER_OBJECT && member.type != MEMBER_SLOT) ||
		    member.offset % WORD || index >= fields->len)
			continue;

		g_autofree char *name = py_c_text(reader, member.name);

		g_array_index(fields, struct field, index) =
			(struct field){ member.offset, py_name(reader, name), true };
	}
}

/* The words that may be references, but for the dict and those that the kind knows. */
static GArray *list_fields(struct reader *reader, const struct shape *shape)
{
	GArray *fields = g_array_new(FALSE, FALSE, sizeof(struct field));
	const struct kind *kind;
	u64 type = shape->type, known = find_kind(reader, type, &kind);
	u64 start = kind->traits & KIND_IS_EXACT
			    ? py_word(reader, known + reader->at.type_basic_size)
			    : reader->at.object_bytes;
	u64 end = MIN(shape->basic_size, MAX_SEARCHED_BYTES);

	/* Items come before whatever a derived type adds. */
	if (start > end || (shape->item_size && kind->traits & KIND_IS_EXACT))
		return fields;
	for (u64 offset = start; offset + WORD <= end; offset += WORD)
		g_array_append_vals(fields, &(struct field){ offset }, 1);
	for (u32 i = 0; type && i < MAX_BASES; i++, type = base_of(reader, type))
		declare_members(reader, type, fields, start);
	for (guint i = fields->len; i--;) {
		u32 offset = g_array_index(fields, struct field, i).offset;

		if (offset == shape->dict_offset || offset == shape->weak_list)
			g_array_remove_index(fields, i);
	}
	return fields;
}

void py_complete_shape(struct reader *reader, struct shape *shape)
{
	const char *file = NULL;
	g_autofree char *text = py_spell_type(reader, shape, &file);
	struct heap_name name = { text ?: "[unnamed class]", file,
				  .is_transparent = shape->kind->traits & KIND_IS_TRANSPARENT };

	shape->name = heap_add_name(reader->graph, &name);
	name.is_transparent = true;
	if (shape->flags & TYPE_OF_DICTS)
		shape->namespace_name = heap_add_name(reader->graph, &name);
	shape->fields = list_fields(reader, shape);
	if (shape->flags & TYPE_IS_CLASS)
		shape->type_object = py_object(reader, shape->type);
	else
		py_hold_static_type(reader, shape->type);
}

void py_hold_static_type(struct reader *reader, u64 type)
{
	const struct python_heap_offsets *at = &reader->at;
	const u32 offsets[] = { at->type_dict, at->type_bases, at->type_mro, at->type_subclasses };

	py_add_root(reader, type, reader->types_mark, HOLD_OF_RUNTIME);
	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
		py_add_root(reader, py_word(reader, type + offsets[i]), reader->types_mark,
			    HOLD_OF_RUNTIME);
}

static bool is_class(struct reader *reader, const struct object *type)
{
	return py_field(reader, type, reader->at.type_flags) & TYPE_IS_CLASS;
}

/* A static type is not in the heap, so this wraps around to nothing. */
u64 py_measure_type(struct reader *reader, const struct object *object)
{
	if (!is_class(reader, object))
		return -(u64)(object->shape->basic_size + object->shape->bytes_before);
	return py_measure_keys(reader, py_field(reader, object, reader->at.class_keys));
}

void py_follow_type(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	const u32 offsets[] = { at->type_base,       at->type_bases,  at->type_mro,
				at->type_subclasses, at->class_name,  at->class_qualified_name,
				at->class_slots,     at->class_module };

	if (!is_class(reader, object)) {
		py_hold_static_type(reader, object->address);
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
		py_refer_field(reader, object, offsets[i], NULL);
	py_follow_keys(reader, py_field(reader, object, at->class_keys));
}
