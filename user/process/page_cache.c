#include "process/page_cache.h"

#include <string.h>

#include "arch.h"

enum {
	CACHED_PAGES = 1024
};

struct page_cache {
	const struct process *live;
	struct process *process;
	bool is_on;
	/* The number of each page, or 0. */
	u64 tags[CACHED_PAGES];
	char pages[CACHED_PAGES][PAGE_BYTES];
};

static bool read_cached(const struct process *process, u64 address, void *buffer, size_t size)
{
	struct page_cache *cache = process->context;
	u64 number = address / PAGE_BYTES, offset = address % PAGE_BYTES;
	u64 slot = number % CACHED_PAGES;

	if (!cache->is_on || size > PAGE_BYTES - offset)
		return process_read(cache->live, address, buffer, size);
	if (!number)
		return false;
	if (cache->tags[slot] != number) {
		cache->tags[slot] = 0;
		if (!process_read(cache->live, address - offset, cache->pages[slot], PAGE_BYTES))
			return false;
		cache->tags[slot] = number;
	}
	memcpy(buffer, cache->pages[slot] + offset, size);
	return true;
}

static int open_mapped_file(const struct process *process, const struct process_mapping *mapping)
{
	return process_open_mapped_file(((struct page_cache *)process->context)->live, mapping);
}

struct page_cache *page_cache_new(const struct process *live)
{
	static const struct process_source source = { read_cached, open_mapped_file };
	struct page_cache *cache = g_new0(struct page_cache, 1);

	cache->live = live;
	cache->process = process_new(live->tid, live->mappings, &source, cache);
	return cache;
}

void page_cache_free(struct page_cache *cache)
{
	process_release(cache->process);
	g_free(cache);
}

const struct process *page_cache_process(const struct page_cache *cache)
{
	return cache->process;
}

void page_cache_reset(struct page_cache *cache, bool is_on)
{
	memset(cache->tags, 0, sizeof(cache->tags));
	cache->is_on = is_on;
}
