/* Turns addresses into the graph's objects, references and roots. */
#include "runtime/python/heap/reader.h"

u32 py_object(struct reader *reader, u64 address)
{
	return !address || range_contains(&reader->image, address)
		       ? HEAP_NONE
		       : heap_object(reader->graph, address);
}

u8 *py_marks(struct reader *reader, u32 object)
{
	GByteArray *marks = reader->marks;
	guint known = marks->len;

	if (object >= known) {
		g_byte_array_set_size(marks, object + BLOCK_WORDS);
		memset(marks->data + known, 0, marks->len - known);
	}
	return &marks->data[object];
}

void py_mark(struct reader *reader, u64 address, enum object_mark mark)
{
	u32 object = py_object(reader, address);

	if (object)
		*py_marks(reader, object) |= mark;
}

static void refer(struct reader *reader, u64 address, u32 name, enum heap_hold hold)
{
	u32 object = py_object(reader, address);

	if (object && !(*py_marks(reader, object) & IS_ROOT))
		heap_refer(reader->graph, object, name, hold);
}

void py_refer(struct reader *reader, u64 address, u32 name)
{
	refer(reader, address, name, HOLD_OF_PROGRAM);
}

void py_refer_field(struct reader *reader, const struct object *object, u32 offset,
		    const char *name)
{
	u64 address = offset ? py_field(reader, object, offset) : 0;

	if (address)
		py_refer(reader, address, name ? py_name(reader, name) : HEAP_NONE);
}

void py_refer_array(struct reader *reader, u64 address, u64 count, u32 stride)
{
	u64 block[BLOCK_WORDS];

	if (count && !py_extent(reader, address, count, stride * WORD)) {
		heap_count_unfollowed(reader->graph, 1);
		return;
	}
	for (u64 part; count; count -= part, address += part * stride * WORD) {
		part = MIN(count, BLOCK_WORDS / stride);
		if (!process_read(reader->process, address, block,
				  ((part - 1) * stride + 1) * WORD)) {
			heap_count_unfollowed(reader->graph, count);
			return;
		}
		for (u64 i = 0; i < part; i++)
			py_refer(reader, block[i * stride], HEAP_NONE);
	}
}

void py_guess(struct reader *reader, u64 address, enum heap_hold hold)
{
	if (!range_contains(&reader->image, address) && py_recognise(reader, address))
		refer(reader, address, HEAP_NONE, hold);
}

void py_guess_array(struct reader *reader, u64 address, u64 count, enum heap_hold hold)
{
	u64 block[BLOCK_WORDS];

	count = py_extent(reader, address, count, WORD) / WORD;
	for (u64 part; count; count -= part, address += part * WORD) {
		part = MIN(count, BLOCK_WORDS);
		if (!process_read(reader->process, address, block, part * WORD))
			return;
		for (u64 i = 0; i < part; i++)
			py_guess(reader, block[i], hold);
	}
}

bool py_add_root(struct reader *reader, u64 address, u32 name, enum heap_hold hold)
{
	const struct shape *shape = py_identify(reader, address, NULL);
	u32 object = shape ? py_object(reader, address) : HEAP_NONE;

	if (!object || *py_marks(reader, object) & IS_ROOT)
		return false;
	if (shape->flags & TYPE_OF_DICTS)
		*py_marks(reader, object) |= IS_DICT;
	if (hold == HOLD_OF_PROGRAM)
		*py_marks(reader, object) |= IS_ROOT;
	heap_add_root(reader->graph, object, name, hold);
	return true;
}
