#include "base/arena.h"

#include <sys/mman.h>

enum {
	FIRST_BLOCK_BYTES = 1 << 16,
	HUGE_PAGE_BYTES = 1 << 21,
	LARGEST_BLOCK_BYTES = 1 << 25,
};

static void add_block(struct arena *arena, size_t least)
{
	arena->block_size = CLAMP(2 * arena->block_size, FIRST_BLOCK_BYTES, LARGEST_BLOCK_BYTES);

	/* A large profile is visited in no order, and huge pages spare it most TLB misses. */
	gboolean huge = arena->block_size > HUGE_PAGE_BYTES;

	arena->left = MAX(arena->block_size, least);
	arena->next = g_aligned_alloc(1, arena->left, huge ? HUGE_PAGE_BYTES : sizeof(void *));
	if (huge)
		madvise(arena->next, arena->left, MADV_HUGEPAGE);
	arena->blocks = g_slist_prepend(arena->blocks, arena->next);
}

void *arena_take(struct arena *arena, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (size > arena->left)
		add_block(arena, size);
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

void arena_clear(struct arena *arena)
{
	g_slist_free_full(arena->blocks, g_aligned_free);
	*arena = (struct arena){ 0 };
}
