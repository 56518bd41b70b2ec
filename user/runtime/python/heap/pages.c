/*
 * The containers of a free-threaded build, which has them in pages of mimalloc's that are tagged
 * for them. Pages lie in aligned segments. Finding those by address also finds the ones of threads
 * that have ended.
 */
#include "runtime/python/heap/reader.h"

enum {
	TAG_MASK = 15,
	IS_TRACKED = 1,
	/* A page of blocks up to these sizes leaves three unused at its start, or one. */
	SMALL_BLOCK_BYTES = 64,
	MEDIUM_BLOCK_BYTES = 512,
};

/* 3.13 stops tracking functions and classes when it makes them immortal. */
static void list_block(struct reader *reader, u64 address)
{
	u64 count;
	const struct shape *shape = py_identify(reader, address, &count);

	if (shape && shape->flags & TYPE_IS_CONTAINER &&
	    (count == UINT32_MAX ||
	     py_read(reader, address + reader->at.object_gc_bits, 1) & IS_TRACKED))
		py_list_container(reader, address, shape);
}

static void list_page(struct reader *reader, u64 page, u64 start)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 tag =
		py_read(reader, page + at->page_tag_bit / 8, 1) >> at->page_tag_bit % 8 & TAG_MASK;
	u64 size = py_read(reader, page + at->page_block_bytes, sizeof(u32));
	u64 count = py_read(reader, page + at->page_capacity, sizeof(u16));

	if ((tag != at->tag_of_containers && tag != at->tag_of_managed) ||
	    size < at->object_bytes || !py_read(reader, page + at->page_used, sizeof(u32)))
		return;
	start += size <= SMALL_BLOCK_BYTES ? 3 * size : size <= MEDIUM_BLOCK_BYTES ? size : 0;
	start += tag == at->tag_of_managed ? 2 * WORD : 0;
	for (u64 address = start; count--; address += size)
		list_block(reader, address);
}

static void list_segment(struct reader *reader, u64 segment)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 count = py_word(reader, segment + at->segment_slice_count);

	for (u64 slice = 0; slice < MIN(count, at->segment_alignment / at->slice_bytes);) {
		u64 page = segment + at->segment_slices + slice * at->page_bytes;
		u64 slices = py_read(reader, page + at->page_slice_count, sizeof(u32));

		if (slices)
			list_page(reader, page, segment + slice * at->slice_bytes);
		slice += MAX(slices, 1);
	}
}

/* A segment's cookie is its address, mixed with one secret for the whole process. */
static u64 secret_of(struct reader *reader, u64 segment)
{
	return py_word(reader, segment + reader->at.segment_cookie) ^ segment;
}

void py_list_pages(struct reader *reader, u64 object)
{
	const GArray *mappings = reader->process->mappings;
	u64 alignment = reader->at.segment_alignment;
	u64 secret = secret_of(reader, object / alignment * alignment);

	for (guint i = 0; i < mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(mappings, struct process_mapping, i);

		if (!mapping->is_private_data || mapping->inode)
			continue;
		for (u64 segment = (mapping->range.start + alignment - 1) / alignment * alignment;
		     segment < mapping->range.end; segment += alignment)
			if (secret_of(reader, segment) == secret)
				list_segment(reader, segment);
	}
}
