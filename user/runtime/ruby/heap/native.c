/* A conservative search of the memory that an extension's object leads to. */
#include "runtime/ruby/heap/reader.h"

enum {
	/* glibc's malloc keeps a block's size and three flags in the word before it. */
	BLOCK_ALIGNMENT = 16,
	SMALLEST_BLOCK = 32,
	PREVIOUS_IN_USE = 1,
	IS_MAPPED = 2,
	BLOCK_FLAGS = 7,
	LARGEST_UNMAPPED = 1 << 30,
	/* An rb_vm_t lies between these in every version. */
	SMALLEST_VM = 1 << 13,
	LARGEST_VM = 1 << 14,

	/* Under another allocator, memory is searched in such steps for as long as they pay. */
	STEP_BYTES = 64,
	MAX_BLIND_DEPTH = 2,
	MAX_SEARCHED_BYTES = 1 << 30,
	MAX_BLOCKS = 1 << 22,
};

struct block {
	u64 address, bytes;
	/* How many blocks of unknown size have led to it since the last that named an object. */
	u32 blind_depth;
};

static u64 size_in_header(const struct reader *r, u64 address)
{
	u64 header = address % BLOCK_ALIGNMENT ? 0 : word_at(r, address - WORD);
	u64 size = header & ~(u64)BLOCK_FLAGS, start = address - BLOCK_ALIGNMENT;
	char last;

	if (size < SMALLEST_BLOCK || size % BLOCK_ALIGNMENT)
		return 0;
	if (header & IS_MAPPED)
		return start % PAGE_BYTES || size % PAGE_BYTES ||
				       !process_read(r->process, start + size - 1, &last, 1)
			       ? 0
			       : size - BLOCK_ALIGNMENT;
	return size <= LARGEST_UNMAPPED && word_at(r, address + size - WORD) & PREVIOUS_IN_USE
		       ? size - WORD
		       : 0;
}

void ruby_probe_allocator(struct reader *r)
{
	u64 bytes = size_in_header(r, r->vm);

	r->has_block_sizes = bytes > SMALLEST_VM && bytes < LARGEST_VM;
}

/* Malloc's memory is private and belongs to no file; and Ruby's pages are not its. */
static bool may_be_block(const struct reader *r, u64 address)
{
	const struct process_mapping *mapping =
		is_pointer(address) ? ranges_find(r->process->mappings, address) : NULL;

	return mapping && mapping->is_private_data && !mapping->inode &&
	       !find_at(r->page_at, address / r->at->page.bytes);
}

u64 ruby_block_bytes(const struct reader *r, u64 address)
{
	return r->has_block_sizes && may_be_block(r, address) ? size_in_header(r, address) : 0;
}

/* Each block is searched once. Whoever comes later holds the wrapper that came first. */
static void meet_block(struct reader *r, u32 owner, struct block block, GArray *pending)
{
	void *first = NULL;

	if (g_hash_table_lookup_extended(r->block_owners, GSIZE_TO_POINTER(block.address), NULL,
					 &first)) {
		if (GPOINTER_TO_UINT(first) != owner &&
		    g_hash_table_contains(r->holding_owners, first))
			heap_refer(r->graph, GPOINTER_TO_UINT(first), HEAP_NONE, HOLD_OF_RUNTIME);
		return;
	}
	if (g_hash_table_size(r->block_owners) >= MAX_BLOCKS ||
	    r->native_bytes_searched + block.bytes > MAX_SEARCHED_BYTES) {
		heap_count_unfollowed(r->graph, 1);
		return;
	}
	r->native_bytes_searched += block.bytes;
	g_hash_table_insert(r->block_owners, GSIZE_TO_POINTER(block.address),
			    GUINT_TO_POINTER(owner));
	g_array_append_val(pending, block);
}

static bool hold_objects(struct reader *r, const struct block *block, struct hold hold)
{
	struct records records;
	bool has_objects = false;

	FOR_RECORDS (word, r, &records, WORDS_AT(block->address, block->bytes / WORD))
		has_objects |= ruby_hold_guess(r, *word, hold);
	return has_objects;
}

static void follow_pointers(struct reader *r, u32 owner, const struct block *block, GArray *pending)
{
	struct records records;

	FOR_RECORDS (word, r, &records, WORDS_AT(block->address, block->bytes / WORD)) {
		struct block next = { *word, ruby_block_bytes(r, *word) };

		if (!r->has_block_sizes && block->blind_depth < MAX_BLIND_DEPTH &&
		    may_be_block(r, *word))
			next = (struct block){ *word, STEP_BYTES, block->blind_depth + 1 };
		if (next.bytes)
			meet_block(r, owner, next, pending);
	}
}

void ruby_search_native(struct reader *r, u32 owner, u64 address, u64 bytes)
{
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct block));
	/* A search that knows no sizes strays into its neighbours' blocks. */
	struct hold beyond =
		r->has_block_sizes ? BY_RUNTIME : AS_ROOT(HOLD_OF_RUNTIME, r->names.unknown);

	g_array_append_vals(pending, &(struct block){ address, bytes }, 1);
	for (guint i = 0; i < pending->len; i++) {
		struct block block = g_array_index(pending, struct block, i);

		if (hold_objects(r, &block, i ? beyond : BY_RUNTIME) && i) {
			block.blind_depth = 0;
			if (r->has_block_sizes)
				g_hash_table_add(r->holding_owners, GUINT_TO_POINTER(owner));
			else
				meet_block(r, owner,
					   (struct block){ block.address + STEP_BYTES, STEP_BYTES },
					   pending);
		}
		follow_pointers(r, owner, &block, pending);
	}
}

void ruby_bar_block(struct reader *r, u64 address)
{
	g_hash_table_insert(r->block_owners, GSIZE_TO_POINTER(address), NULL);
}
