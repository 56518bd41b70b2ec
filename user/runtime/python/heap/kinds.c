/* The built-in types that need more than a search of their words, and how each is read. */
#include "runtime/python/heap/reader.h"

enum {
	/* A key and its hash. */
	SET_ENTRY_WORDS = 2,
	/* A deque's block has a link before these, and one after. */
	BLOCK_ITEMS = 64,
	DEQUE_BLOCK_BYTES = (BLOCK_ITEMS + 2) * WORD,
	MAX_ARRAY_ITEM_BYTES = 16,
	MAX_RANK = 64,
	NDARRAY_OWNS_DATA = 4,
	MAX_STATE_BYTES = 1 << 16,
};

static u64 length_of(struct reader *reader, const struct object *object)
{
	return py_field(reader, object, reader->at.object_length);
}

/* Of a buffer that lies elsewhere, from the offsets of its address and its room. */
static u64 buffer_bytes(struct reader *reader, const struct object *object, u32 pointer, u32 room,
			u64 item_bytes)
{
	return py_extent(reader, py_field(reader, object, pointer), py_field(reader, object, room),
			 item_bytes);
}

static void follow_tuple(struct reader *reader, const struct object *object)
{
	py_refer_array(reader, object->address + reader->at.tuple_items, object->length, 1);
}

static u64 measure_list(struct reader *reader, const struct object *object)
{
	return buffer_bytes(reader, object, reader->at.list_items, reader->at.list_room, WORD);
}

static void follow_list(struct reader *reader, const struct object *object)
{
	u64 length = length_of(reader, object), room = measure_list(reader, object) / WORD;

	heap_count_unfollowed(reader->graph, length > room);
	py_refer_array(reader, py_field(reader, object, reader->at.list_items), MIN(length, room),
		       1);
}

static u64 measure_set(struct reader *reader, const struct object *object)
{
	u64 table = py_field(reader, object, reader->at.set_table);

	if (table == object->address + reader->at.set_small_table)
		return 0;
	return py_extent(reader, table, py_field(reader, object, reader->at.set_mask) + 1,
			 SET_ENTRY_WORDS * WORD);
}

static void follow_set(struct reader *reader, const struct object *object)
{
	py_refer_array(reader, py_field(reader, object, reader->at.set_table),
		       py_field(reader, object, reader->at.set_mask) + 1, SET_ENTRY_WORDS);
}

/* From 3.15 the buffer is a bytes object. */
static u64 measure_bytearray(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;

	return at->bytearray_bytes
		       ? 0
		       : buffer_bytes(reader, object, at->bytearray_buffer, at->bytearray_room, 1);
}

static void follow_bytearray(struct reader *reader, const struct object *object)
{
	py_refer_field(reader, object, reader->at.bytearray_bytes, NULL);
}

/* Goes through its blocks, and gives their bytes. A link back that fails ends any circle. */
static u64 visit_deque(struct reader *reader, const struct object *object, bool refers)
{
	u64 block = py_field(reader, object, reader->at.deque_first_block), bytes = 0;
	u64 index = py_field(reader, object, reader->at.deque_first_index);
	u64 left = length_of(reader, object), first = block;

	for (; index <= BLOCK_ITEMS; index = 0) {
		u64 part = MIN(left, BLOCK_ITEMS - index);
		u64 next = py_word(reader, block + DEQUE_BLOCK_BYTES - WORD);

		if (refers)
			py_refer_array(reader, block + (1 + index) * WORD, part, 1);
		bytes += DEQUE_BLOCK_BYTES;
		left -= part;
		if (!left || !next || next == first || py_word(reader, next) != block)
			break;
		block = next;
	}
	heap_count_unfollowed(reader->graph, refers && left);
	return bytes;
}

static u64 measure_deque(struct reader *reader, const struct object *object)
{
	return visit_deque(reader, object, false);
}

static void follow_deque(struct reader *reader, const struct object *object)
{
	visit_deque(reader, object, true);
}

static u64 measure_array(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 item_bytes = py_read(
		reader, py_field(reader, object, at->array_format) + at->format_item_bytes, 4);

	return item_bytes > MAX_ARRAY_ITEM_BYTES
		       ? 0
		       : buffer_bytes(reader, object, at->array_items, at->array_room, item_bytes);
}

/* From 3.13 a SimpleQueue has a ring. Before, it has a list. */
static u64 measure_queue(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;

	return at->queue_items ? buffer_bytes(reader, object, at->queue_items, at->queue_room, WORD)
			       : 0;
}

static void follow_queue(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 room = measure_queue(reader, object) / WORD;
	u64 items = py_field(reader, object, at->queue_items);
	u64 first = py_field(reader, object, at->queue_first);
	u64 count = py_field(reader, object, at->queue_count);

	if (first >= room || count > room)
		return;
	py_refer_array(reader, items + first * WORD, MIN(count, room - first), 1);
	py_refer_array(reader, items, count - MIN(count, room - first), 1);
}

static u64 measure_text_buffer(struct reader *reader, const struct object *object)
{
	return buffer_bytes(reader, object, reader->at.text_buffer_text,
			    reader->at.text_buffer_room, sizeof(gunichar));
}

/* A writer begins with the string that it is filling. */
static void follow_text_buffer(struct reader *reader, const struct object *object)
{
	u32 writer = reader->at.text_buffer_writer;

	if (writer)
		py_guess(reader, py_word(reader, py_field(reader, object, writer)),
			 HOLD_OF_PROGRAM);
}

/* An array that owns its data has no gaps, so its longest axis in bytes spans all of it. */
static u64 measure_ndarray(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	u32 rank = py_field(reader, object, at->ndarray_rank);
	u64 data = py_field(reader, object, at->ndarray_data), bytes = 0;
	u64 lengths = py_field(reader, object, at->ndarray_lengths);
	u64 strides = py_field(reader, object, at->ndarray_strides);

	if (!(py_field(reader, object, at->ndarray_flags) & NDARRAY_OWNS_DATA) || rank > MAX_RANK)
		return 0;
	for (u32 axis = 0; axis < rank; axis++) {
		u64 length = py_word(reader, lengths + axis * WORD);
		u64 span = py_extent(reader, data, length, py_word(reader, strides + axis * WORD));

		if (!length)
			return 0;
		bytes = MAX(bytes, span);
	}
	return bytes;
}

static void follow_ndarray(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 format = py_field(reader, object, at->ndarray_format);

	py_refer_field(reader, object, at->ndarray_base, "base");
	py_refer(reader, format, HEAP_NONE);
	if (py_read(reader, format + at->ndarray_format_code, 1) == 'O')
		py_refer_array(reader, py_field(reader, object, at->ndarray_data),
			       measure_ndarray(reader, object) / WORD, 1);
}

static void follow_weak(struct reader *reader, const struct object *object)
{
	py_refer_field(reader, object, reader->at.weak_callback, "__callback__");
}

static void follow_exception(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;

	py_refer_field(reader, object, at->exception_arguments, "args");
	py_refer_field(reader, object, at->exception_traceback, "__traceback__");
	py_refer_field(reader, object, at->exception_context, "__context__");
	py_refer_field(reader, object, at->exception_cause, "__cause__");
}

/* It also remembers its last value, which it does not own. */
static void follow_variable(struct reader *reader, const struct object *object)
{
	py_refer_field(reader, object, reader->at.variable_name, NULL);
	py_refer_field(reader, object, reader->at.variable_default, "default");
}

/* Of a context's tree. It ends in pairs of a variable and its value, or of nothing and a node. */
static void follow_context_node(struct reader *reader, const struct object *object)
{
	u64 pair = object->address + object->shape->basic_size;

	for (u64 i = 0; i < object->length / 2; i++, pair += 2 * WORD) {
		u64 variable = py_word(reader, pair), value = py_word(reader, pair + WORD);
		u64 name = py_word(reader, variable + reader->at.variable_name);
		g_autofree char *text = py_is_interned(reader, name) ? py_text(reader, name) : NULL;

		if (!value)
			return;
		py_refer(reader, variable, HEAP_NONE);
		py_refer(reader, value, py_name(reader, text));
	}
}

/* One of its fields is a dict that has a dict of variables for each thread. */
static void follow_local(struct reader *reader, const struct object *object)
{
	const GArray *fields = object->shape->fields;
	struct entries entries;

	for (guint i = 0; i < fields->len; i++) {
		const struct field *field = &g_array_index(fields, struct field, i);
		u64 dict = field->is_declared ? 0 : py_field(reader, object, field->offset);

		for (py_entries_begin(&entries, reader, dict); py_entries_next(&entries);) {
			py_mark(reader, dict, IS_NAMESPACE);
			py_mark(reader, entries.value, IS_NAMESPACE);
		}
	}
}

/* A module in C keeps its own references in its state. */
static void follow_module(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 bytes = at->module_state_bytes
			    ? py_field(reader, object, at->module_state_bytes)
			    : py_word(reader, py_field(reader, object, at->module_definition) +
						      at->definition_state_bytes);

	if (bytes <= MAX_STATE_BYTES)
		py_guess_array(reader, py_field(reader, object, at->module_state), bytes / WORD,
			       HOLD_OF_RUNTIME);
}

enum {
	EXACT = KIND_IS_EXACT,
	OWNER = KIND_OWNS_ALL,
	PLUMBING = KIND_OWNS_ALL | KIND_IS_TRANSPARENT,
	RESUMABLE = KIND_IS_EXACT | KIND_HAS_NO_LENGTH,
};

static const struct kind kinds[] = {
	{ "str", EXACT, py_measure_string },
	{ "bytes", EXACT },
	{ "int", EXACT },
	{ "float", EXACT },
	{ "complex", EXACT },
	{ "bytearray", EXACT | KIND_IS_TRANSPARENT, measure_bytearray, follow_bytearray },
	{ "tuple", EXACT, NULL, follow_tuple },
	{ "list", EXACT, measure_list, follow_list },
	{ "set", EXACT, measure_set, follow_set },
	{ "frozenset", EXACT, measure_set, follow_set },
	{ "dict", EXACT, py_measure_dict, py_follow_dict },
	{ "frozendict", EXACT, py_measure_dict, py_follow_dict },
	{ "collections.OrderedDict", EXACT, py_measure_ordered_dict, py_follow_ordered_dict },
	{ "collections.deque", EXACT, measure_deque, follow_deque },
	{ "array.array", EXACT, measure_array },
	{ "_queue.SimpleQueue", OWNER, measure_queue, follow_queue },
	{ "_io.BytesIO", OWNER },
	{ "_io.StringIO", OWNER, measure_text_buffer, follow_text_buffer },
	{ "numpy.ndarray", EXACT, measure_ndarray, follow_ndarray },

	{ "type", EXACT, py_measure_type, py_follow_type },
	{ "module", PLUMBING, NULL, follow_module },
	{ "function", PLUMBING, NULL, py_follow_function },
	{ "code", PLUMBING },
	{ "cell", PLUMBING },
	{ "method", OWNER },
	{ "builtin_function_or_method", OWNER },
	{ "classmethod", PLUMBING },
	{ "staticmethod", PLUMBING },
	{ "property", PLUMBING },
	{ "mappingproxy", PLUMBING },
	{ "functools.partial", OWNER },
	{ "functools._lru_cache_wrapper", OWNER },
	{ "functools._lru_list_elem", PLUMBING },

	{ "frame", RESUMABLE | KIND_IS_TRANSPARENT, py_measure_frame, py_follow_frame },
	{ "generator", RESUMABLE, py_measure_generator, py_follow_generator },
	{ "coroutine", RESUMABLE, py_measure_generator, py_follow_generator },
	{ "async_generator", RESUMABLE, py_measure_generator, py_follow_generator },
	{ "_asyncio.Future", OWNER },
	{ "traceback", OWNER },
	{ "BaseException", EXACT, NULL, follow_exception },

	{ "weakref", EXACT, NULL, follow_weak },
	{ "weakproxy", EXACT, NULL, follow_weak },
	{ "weakcallableproxy", EXACT, NULL, follow_weak },
	{ "weakref.ReferenceType", EXACT, NULL, follow_weak },
	{ "weakref.ProxyType", EXACT, NULL, follow_weak },
	{ "weakref.CallableProxyType", EXACT, NULL, follow_weak },

	{ "_thread._local", OWNER, NULL, follow_local },
	{ "ContextVar", EXACT, NULL, follow_variable },
	{ "_contextvars.ContextVar", EXACT, NULL, follow_variable },
	{ "Context", OWNER },
	{ "_contextvars.Context", OWNER },
	{ "hamt", PLUMBING },
	{ "hamt_array_node", PLUMBING },
	{ "hamt_bitmap_node", EXACT | KIND_IS_TRANSPARENT, NULL, follow_context_node },
	{ "hamt_collision_node", EXACT | KIND_IS_TRANSPARENT, NULL, follow_context_node },
};

const struct kind *py_kind(const char *type)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_equal(kinds[i].type, type))
			return &kinds[i];
	return NULL;
}
