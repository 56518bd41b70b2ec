/* Tells live objects from other memory, and loads them. */
#include "runtime/python/heap/reader.h"

/* Free-threaded: a count from here on includes a constant, which stands for uncounted holders. */
#define DEFERRED_COUNT (INT64_MAX / 8)

enum {
	MAX_HEADER_BYTES = 32,
	/* ob_ref_shared has flags below its count. */
	SHARED_COUNT_SHIFT = 2,
	/* Less than this is not worth a search of the mappings. */
	SMALL_BYTES = 4096,
	/* From 3.12, an int's length has its sign and a flag below it. Before, it is signed. */
	FIRST_TAGGED_INT = 312,
	INT_TAG_BITS = 3,
};

u64 py_extent(const struct reader *reader, u64 address, u64 count, u64 item_bytes)
{
	u64 bytes, end;

	if (!address || __builtin_mul_overflow(count, item_bytes, &bytes) ||
	    __builtin_add_overflow(address, bytes, &end))
		return 0;
	while (bytes > SMALL_BYTES && address < end) {
		const struct process_mapping *mapping =
			ranges_find(reader->process->mappings, address);

		if (!mapping || !mapping->is_readable)
			return 0;
		address = mapping->range.end;
	}
	return bytes;
}

/* A free block has a count of 0, or begins with a pointer. From 3.14 the top bits are flags. */
static bool read_plain_count(const char *header, u64 *count)
{
	u64 word;

	memcpy(&word, header, WORD);
	*count = (u32)word;
	return *count && !(u16)(word >> 32);
}

/* The thread that made an object counts its own references, and the others share a count. */
static bool read_biased_count(const struct python_heap_offsets *at, const char *header, u64 *count)
{
	u32 local;
	s64 shared;

	memcpy(&local, header + at->object_local_count, sizeof(local));
	memcpy(&shared, header + at->object_shared_count, sizeof(shared));

	s64 sum = local + (shared >> SHARED_COUNT_SHIFT);
	bool is_deferred = sum > DEFERRED_COUNT / 2;

	sum -= is_deferred ? DEFERRED_COUNT : 0;
	*count = MAX(sum, 0);
	if (local == UINT32_MAX)
		return true;
	return sum > INT32_MIN && sum < INT32_MAX && (is_deferred || sum > 0);
}

struct shape *py_identify(struct reader *reader, u64 address, u64 *count)
{
	const struct python_heap_offsets *at = &reader->at;
	char header[MAX_HEADER_BYTES];
	u64 type, unwanted;

	if (!address || address % WORD ||
	    !process_read(reader->process, address, header, at->object_bytes) ||
	    !(at->object_local_count ? read_biased_count(at, header, count ?: &unwanted)
				     : read_plain_count(header, count ?: &unwanted)))
		return NULL;
	memcpy(&type, header + reader->walker->at.object_type, WORD);
	return py_shape(reader, type);
}

/* In a program at a fixed address, pointers are small enough to pass for counts. */
struct shape *py_recognise(struct reader *reader, u64 word)
{
	u64 count;
	struct shape *shape = py_identify(reader, word, &count);

	return shape && count % WORD == 0 && ranges_find(reader->process->mappings, count) ? NULL
											   : shape;
}

bool py_is(struct reader *reader, u64 address, u64 flag)
{
	const struct shape *shape = py_identify(reader, address, NULL);

	return shape && shape->flags & flag;
}

static u64 read_length(struct reader *reader, const struct object *object)
{
	u64 length = py_field(reader, object, reader->at.object_length);

	if (object->shape->flags & TYPE_OF_INTS)
		length = reader->at.version >= FIRST_TAGGED_INT ? length >> INT_TAG_BITS
								: MIN(length, -length);
	return py_extent(reader, object->address, length, object->shape->item_size) ? length : 0;
}

bool py_load(struct reader *reader, u64 address, struct object *out)
{
	const struct shape *shape = out->shape = py_identify(reader, address, &out->count);

	if (!shape)
		return false;
	out->address = address;
	out->is_namespace = false;
	out->length = 0;
	out->loaded_bytes = MIN(shape->basic_size, LOADED_BYTES);
	/* A string may be shorter than its type says, and the last thing in its mapping. */
	if (!process_read(reader->process, address, out->loaded, out->loaded_bytes))
		out->loaded_bytes = 0;
	if (shape->item_size && !(shape->kind->traits & KIND_HAS_NO_LENGTH))
		out->length = read_length(reader, out);
	return true;
}

u64 py_tuple_length(struct reader *reader, u64 tuple)
{
	u64 length = py_is(reader, tuple, TYPE_OF_TUPLES)
			     ? py_word(reader, tuple + reader->at.object_length)
			     : 0;

	return py_extent(reader, tuple, length, WORD) / WORD;
}

u64 py_tuple_item(struct reader *reader, u64 tuple, u64 index)
{
	return index < py_tuple_length(reader, tuple)
		       ? py_word(reader, tuple + reader->at.tuple_items + index * WORD)
		       : 0;
}
