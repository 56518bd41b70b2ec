/* Describes objects to the graph. */
#include "runtime/python/heap/reader.h"

static void follow_fields(struct reader *reader, const struct object *object)
{
	const struct shape *shape = object->shape;
	unsigned traits = shape->kind->traits;
	enum heap_hold hold = traits & KIND_OWNS_ALL ? HOLD_OF_PROGRAM : HOLD_OF_RUNTIME;

	for (guint i = 0; i < shape->fields->len; i++) {
		const struct field *field = &g_array_index(shape->fields, struct field, i);
		u64 word = py_field(reader, object, field->offset);

		if (field->is_declared)
			py_refer(reader, word, field->name);
		else
			py_guess(reader, word, hold);
	}
	if (!(traits & KIND_IS_EXACT) && shape->item_size == WORD)
		py_guess_array(reader, object->address + shape->basic_size, object->length, hold);
}

static void describe(struct reader *reader, u32 id, const struct object *object)
{
	struct shape *shape = object->shape;
	const struct kind *kind = shape->kind;
	struct attributes attributes = py_find_attributes(reader, object);
	u64 bytes = shape->bytes_before + shape->basic_size + object->length * shape->item_size +
		    attributes.bytes + (kind->measure ? kind->measure(reader, object) : 0);

	if (!shape->fields)
		py_complete_shape(reader, shape);
	if (!heap_describe(reader->graph, id,
			   object->is_namespace ? shape->namespace_name : shape->name,
			   MAX((s64)bytes, 0), FATE_CYCLE))
		return;
	heap_set_count(reader->graph, object->count);
	if (shape->type_object && !(*py_marks(reader, shape->type_object) & IS_ROOT))
		heap_refer(reader->graph, shape->type_object, HEAP_NONE, HOLD_OF_PROGRAM);
	py_follow_attributes(reader, object, &attributes);
	follow_fields(reader, object);
	if (kind->follow)
		kind->follow(reader, object);
}

static void visit(struct reader *reader, u32 id)
{
	u8 marks = *py_marks(reader, id);
	struct object object;

	if (marks & IS_DESCRIBED || !py_load(reader, heap_address(reader->graph, id), &object))
		return;
	*py_marks(reader, id) |= IS_DESCRIBED;
	object.is_namespace = marks & IS_NAMESPACE && object.shape->flags & TYPE_OF_DICTS;
	if (reader->at.link_bytes && object.shape->flags & TYPE_IS_CONTAINER &&
	    !(object.shape->flags & TYPE_OF_TYPES) &&
	    py_list_container(reader, object.address, object.shape))
		py_list_neighbours(reader, object.address);
	describe(reader, id, &object);
}

/* Only its owner tells that a dict holds variables, so the other containers come first. */
void py_describe_all(struct reader *reader)
{
	for (u32 id = 1, last = heap_last_object(reader->graph); id <= last; id++)
		if ((*py_marks(reader, id) & (IS_LISTED | IS_DICT)) == IS_LISTED)
			visit(reader, id);
	for (u32 id = 1; id <= heap_last_object(reader->graph); id++)
		visit(reader, id);
}
