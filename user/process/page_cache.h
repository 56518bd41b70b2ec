/*
 * A live process, for a reader that makes many small reads near each other. A page is read whole
 * when it is first needed, and then stays as it was. One serves one thread.
 */
#pragma once

#include "process/process.h"

struct page_cache;

/* The process must outlive it. */
struct page_cache *page_cache_new(const struct process *live);
void page_cache_free(struct page_cache *cache);

/* It lives as long as the cache. */
const struct process *page_cache_process(const struct page_cache *cache);
/* Forgets every page. While it is off, as it is at first, each read goes to the process. */
void page_cache_reset(struct page_cache *cache, bool is_on);
