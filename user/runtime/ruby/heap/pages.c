/* The collector's pages. Each is aligned, and starts with the address of a record that points back.
 */
#include "runtime/ruby/heap/reader.h"

enum {
	NOT_YET_SWEPT = 1, /* heap_page.flags.before_sweep */
	BITS_IN_WORD = 64,
	/* A bit for each of the types that a slot in use can have. */
	TYPES_IN_USE = 0xfffe | 1 << TYPE_SYMBOL | 1 << TYPE_INTERNAL | 1 << TYPE_INCLUDED_MODULE,
};

struct page {
	u64 first_slot;
	u32 slot_bytes, slots;
	/* 0 once it is swept. Until then, an object with no mark is dead. */
	u64 mark_bits;
};

static bool read_page(const struct reader *r, u64 address, struct page *page)
{
	u64 record = word_at(r, address), end = address + r->at->page.bytes;
	struct {
		u16 slot_bytes, slots;
	} head;

	if (!is_pointer(record) || !process_read(r->process, record, &head, sizeof(head)))
		return false;
	*page = (struct page){ word_at(r, record + r->at->page.start), head.slot_bytes,
			       head.slots };
	if (page->slot_bytes < SMALLEST_SLOT || page->slot_bytes > LARGEST_SLOT ||
	    page->slot_bytes % SMALLEST_SLOT || page->first_slot % WORD ||
	    page->first_slot <= address || page->first_slot > address + WORD + page->slot_bytes ||
	    page->slots != (end - page->first_slot) / page->slot_bytes)
		return false;
	if (number_at(r, record + r->at->page.flags, 1) & NOT_YET_SWEPT)
		page->mark_bits = record + r->at->page.mark_bits;
	return true;
}

void ruby_find_pages_in(struct reader *r, struct address_range range)
{
	u64 bytes = r->at->page.bytes;
	struct page page;

	for (u64 at = (range.start + bytes - 1) & ~(bytes - 1); at < range.end; at += bytes)
		if (read_page(r, at, &page)) {
			struct page *kept = g_memdup2(&page, sizeof(page));

			g_ptr_array_add(r->pages, kept);
			g_hash_table_insert(r->page_at, GSIZE_TO_POINTER(at / bytes), kept);
		}
}

/* The collector's own list may be reallocated while it is copied, so the mappings are searched. */
void ruby_find_pages(struct reader *r)
{
	const GArray *mappings = r->process->mappings;

	for (guint i = 0; i < mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(mappings, struct process_mapping, i);

		if (mapping->is_private_data && !mapping->inode)
			ruby_find_pages_in(r, mapping->range);
	}
}

static bool is_in_use(u64 flags)
{
	return TYPES_IN_USE >> (flags & TYPE_MASK) & 1;
}

static const struct page *page_of_slot(const struct reader *r, u64 word)
{
	const struct page *page =
		is_pointer(word) ? find_at(r->page_at, word / r->at->page.bytes) : NULL;

	return page && word - page->first_slot < (u64)page->slots * page->slot_bytes &&
			       (word - page->first_slot) % page->slot_bytes == 0
		       ? page
		       : NULL;
}

static bool is_dead(const struct reader *r, const struct page *page, u64 slot)
{
	u64 bit = slot % r->at->page.bytes / SMALLEST_SLOT;

	return page->mark_bits &&
	       !(word_at(r, page->mark_bits + bit / BITS_IN_WORD * WORD) >> bit % BITS_IN_WORD & 1);
}

bool ruby_is_object(const struct reader *r, u64 word)
{
	const struct page *page = page_of_slot(r, word);

	return page && is_in_use(word_at(r, word)) && !is_dead(r, page, word);
}

void ruby_each_object(struct reader *r, u32 types, visit_object *visit, void *context)
{
	g_autofree u8 *buffer = g_malloc(r->at->page.bytes);

	for (guint i = 0; i < r->pages->len && heap_graph_check(r->graph, NULL); i++) {
		const struct page *page = r->pages->pdata[i];
		u32 bytes = page->slots * page->slot_bytes;

		if (!process_read(r->process, page->first_slot, buffer, bytes))
			continue;
		for (u32 at = 0; at < bytes; at += page->slot_bytes) {
			struct object object = { page->first_slot + at,
						 .slot_bytes = page->slot_bytes,
						 .slot = buffer + at };

			object.flags = member(&object, 0);
			if (types >> (object.flags & TYPE_MASK) & 1 && is_in_use(object.flags) &&
			    !is_dead(r, page, object.address))
				visit(r, &object, context);
		}
	}
}

/* Marks may have been copied before their page. A reference to a dead slot shows that it is new. */
static void describe_reused_slots(struct reader *r)
{
	u8 slot[LARGEST_SLOT];

	for (u32 id = 1; id <= heap_last_object(r->graph); id++) {
		u64 address = heap_address(r->graph, id);
		const struct page *page = page_of_slot(r, address);

		if (!page || !is_dead(r, page, address) ||
		    !process_read(r->process, address, slot, page->slot_bytes))
			continue;

		struct object object = { address, word_at(r, address), id, page->slot_bytes, slot };

		if (is_in_use(object.flags))
			ruby_describe(r, &object);
	}
}

static void describe(struct reader *r, struct object *object, void *count)
{
	object->id = heap_object(r->graph, object->address);
	ruby_describe(r, object);
	++*(u64 *)count;
}

bool ruby_describe_pages(struct reader *r)
{
	u64 described = 0;

	ruby_each_object(r, ANY_TYPE, describe, &described);
	if (described >= heap_last_object(r->graph))
		return true;
	describe_reused_slots(r);
	return false;
}
