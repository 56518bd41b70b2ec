/* Describes objects to the graph. */
#include "runtime/python/heap/reader.h"

enum {
	/* Addresses are sorted into so many regions, by the bits above these. */
	REGIONS = 1 << 13,
	REGION_BITS = 19,
};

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

/* 0 for an object that has one of the marks, and so need not be visited. */
static u32 region_of(struct reader *reader, u32 id, u8 unwanted)
{
	return *py_marks(reader, id) & unwanted
		       ? 0
		       : 1 + (heap_address(reader->graph, id) >> REGION_BITS) % REGIONS;
}

/* Region by region: a page of the copy costs far more to unpack than an object does to read. */
static void visit_range(struct reader *reader, u32 first, u32 end, u8 unwanted)
{
	if (end - first < REGIONS) {
		for (u32 id = first; id < end; id++)
			if (region_of(reader, id, unwanted))
				visit(reader, id);
		return;
	}

	g_autofree u32 *starts = g_new0(u32, REGIONS + 2);
	g_autofree u32 *order = g_new(u32, end - first);

	for (u32 id = first; id < end; id++)
		starts[region_of(reader, id, unwanted) + 1]++;
	for (u32 region = 1; region <= REGIONS; region++)
		starts[region] += starts[region - 1];
	for (u32 id = first; id < end; id++)
		order[starts[region_of(reader, id, unwanted)]++] = id;
	for (u32 i = starts[0]; i < end - first; i++)
		visit(reader, order[i]);
}

/* Only its owner tells that a dict holds variables, so the collector's dicts wait for the rest. */
void py_describe_all(struct reader *reader)
{
	visit_range(reader, 1, heap_last_object(reader->graph) + 1, IS_DICT);
	for (u32 first = 1, end; first < (end = heap_last_object(reader->graph) + 1); first = end)
		visit_range(reader, first, end, IS_DESCRIBED);
}
