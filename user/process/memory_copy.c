#include "process/memory_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <lz4.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "arch.h"
#include "base/memory_room.h"
#include "base/thread.h"

#define PAGE_IN_USE (UINT64_C(3) << 62) /* in pagemap: present, or swapped out */
#define MAX_RESERVED_BYTES (UINT64_C(1) << 40)

enum {
	CHUNK_PAGES = 128,
	CHUNK_BYTES = CHUNK_PAGES * PAGE_BYTES,
	CHUNKS_BETWEEN_CHECKS = 128,
	MAX_COPIERS = 8,
	ACCELERATION = 4,
	LEAST_CACHED_PAGES = 1 << 13,
	/* A read is charged its bytes and this. */
	READ_COST = 32,
	MAX_TIMES_READ = 64,
	FREE_READING = 1 << 30,
};

/* Page n is compressed on its own, from ends[n - 1] to ends[n]. One of no bytes was not copied. */
struct packed_pages {
	u32 ends[CHUNK_PAGES];
	char bytes[];
};

struct chunk {
	struct address_range range;
	bool is_anonymous;
	/* NULL if no page was in use. */
	struct packed_pages *pages;
};

struct memory_copy {
	struct process *live, *process;
	GArray *chunks;

	/* While it is taken. */
	int pagemap;
	_Atomic guint next_chunk;
	_Atomic u64 copied_pages;
	_Atomic bool lacks_room;

	/* Unpacked pages, by a hash of the address. A tag is that address, or 0. */
	u64 *tags, cache_mask;
	char *cache;
	s64 allowance;
	/* A page that was not copied was needed after the process had ended. */
	bool came_late;
};

struct copier {
	char plain[CHUNK_BYTES];
	u64 entries[CHUNK_PAGES];
	struct packed_pages *packed;
};

static int open_pagemap(const struct process *process)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/pagemap", process->tid);

	return open(path, O_RDONLY | O_CLOEXEC);
}

/* An entry for each PAGE_BYTES, where the kernel has one for each of its own pages. */
static bool read_entries(int pagemap, u64 address, u64 *entries, u64 pages)
{
	u64 size = getpagesize(), parts = size / PAGE_BYTES, skipped = address % size / PAGE_BYTES;
	u64 own = (skipped + pages + parts - 1) / parts;

	if (pread(pagemap, entries, own * sizeof(u64), (off_t)(address / size * sizeof(u64))) <= 0)
		return false;
	while (pages--)
		entries[pages] = entries[(skipped + pages) / parts];
	return true;
}

static void add_page(GArray *ranges, u64 address)
{
	struct address_range *last =
		ranges->len ? &g_array_index(ranges, struct address_range, ranges->len - 1) : NULL;

	if (last && last->end == address)
		last->end += PAGE_BYTES;
	else
		g_array_append_vals(ranges,
				    &(struct address_range){ address, address + PAGE_BYTES }, 1);
}

GArray *anonymous_ranges_in_use(const struct process *live)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	int pagemap = open_pagemap(live);

	for (guint i = 0; i < live->mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(live->mappings, struct process_mapping, i);
		u64 end = MIN(mapping->range.end, mapping->range.start + MAX_RESERVED_BYTES);

		for (u64 at = mapping->range.start;
		     mapping->is_private_data && !mapping->inode && at < end; at += CHUNK_BYTES) {
			u64 entries[CHUNK_PAGES] = { 0 };

			read_entries(pagemap, at, entries,
				     MIN(CHUNK_PAGES, (end - at) / PAGE_BYTES));
			for (u64 page = 0; page < CHUNK_PAGES; page++)
				if (entries[page] & PAGE_IN_USE)
					add_page(ranges, at + page * PAGE_BYTES);
		}
	}
	if (pagemap >= 0)
		close(pagemap);
	return ranges;
}

/* Reads the pages that are in use, and takes those that cannot be read for unused. */
static void read_chunk(const struct memory_copy *copy, const struct chunk *chunk, u32 pages,
		       struct copier *copier)
{
	for (u32 page = 0; page < pages;) {
		u32 end = page;

		while (end < pages && copier->entries[end] & PAGE_IN_USE)
			end++;

		size_t at = (size_t)page * PAGE_BYTES, size = (size_t)(end - page) * PAGE_BYTES;
		struct iovec local = { copier->plain + at, size },
			     remote = { GSIZE_TO_POINTER(chunk->range.start + at), size };
		ssize_t got =
			size ? process_vm_readv((pid_t)copy->live->tid, &local, 1, &remote, 1, 0)
			     : 0;

		page += MAX(got, 0) / PAGE_BYTES;
		if (page < pages)
			copier->entries[page++] = 0;
	}
}

static void copy_chunk(struct memory_copy *copy, struct chunk *chunk, struct copier *copier)
{
	u32 pages = (chunk->range.end - chunk->range.start) / PAGE_BYTES, size = 0, copied = 0;

	memset(copier->entries, 0, sizeof(copier->entries));
	if (!read_entries(copy->pagemap, chunk->range.start, copier->entries, pages))
		return;
	read_chunk(copy, chunk, pages, copier);
	for (u32 page = 0; page < CHUNK_PAGES; page++) {
		if (copier->entries[page] & PAGE_IN_USE) {
			size += LZ4_compress_fast(copier->plain + (size_t)page * PAGE_BYTES,
						  copier->packed->bytes + size, PAGE_BYTES,
						  LZ4_COMPRESSBOUND(PAGE_BYTES), ACCELERATION);
			copied++;
		}
		copier->packed->ends[page] = size;
	}
	chunk->pages = size ? g_memdup2(copier->packed, sizeof(struct packed_pages) + size) : NULL;
	copy->copied_pages += copied;
}

static void *copy_chunks(void *context)
{
	struct memory_copy *copy = context;
	g_autofree struct copier *copier = g_new(struct copier, 1);
	g_autofree struct packed_pages *packed =
		g_malloc(sizeof(*packed) + (size_t)CHUNK_PAGES * LZ4_COMPRESSBOUND(PAGE_BYTES));

	copier->packed = packed;
	for (guint i; !copy->lacks_room && (i = copy->next_chunk++) < copy->chunks->len;) {
		if (i % CHUNKS_BETWEEN_CHECKS == CHUNKS_BETWEEN_CHECKS - 1 && !memory_has_room(0))
			copy->lacks_room = true;
		copy_chunk(copy, &g_array_index(copy->chunks, struct chunk, i), copier);
	}
	return NULL;
}

static bool list_chunks(struct memory_copy *copy, GError **error)
{
	for (guint i = 0; i < copy->live->mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(copy->live->mappings, struct process_mapping, i);

		for (u64 at = mapping->range.start;
		     mapping->is_private_data && at < mapping->range.end; at += CHUNK_BYTES) {
			struct chunk chunk = { { at, MIN(at + CHUNK_BYTES, mapping->range.end) },
					       !mapping->inode };

			if (copy->chunks->len == MAX_RESERVED_BYTES / CHUNK_BYTES)
				return failed(error,
					      "it maps more than the limit of 1 TiB for writing");
			g_array_append_val(copy->chunks, chunk);
		}
	}
	return true;
}

static bool unpack_page(struct memory_copy *copy, u64 address, char *out)
{
	const struct chunk *chunk = ranges_find(copy->chunks, address);
	u32 page = chunk ? (address - chunk->range.start) / PAGE_BYTES : 0;
	const struct packed_pages *pages = chunk ? chunk->pages : NULL;
	u32 start = pages && page ? pages->ends[page - 1] : 0, end = pages ? pages->ends[page] : 0;

	if (end > start)
		return LZ4_decompress_safe(pages->bytes + start, out, (int)(end - start),
					   PAGE_BYTES) == PAGE_BYTES;
	if (chunk && chunk->is_anonymous)
		return memset(out, 0, PAGE_BYTES);

	/* A wild pointer must not reach a device, or bring in pages of another's memory. */
	const struct process_mapping *mapping = ranges_find(copy->live->mappings, address);

	if (!mapping || !mapping->is_readable || mapping->is_shared || copy->came_late)
		return false;
	if (process_read(copy->live, address, out, PAGE_BYTES))
		return true;
	copy->came_late = process_has_ended(copy->live);
	return false;
}

static const char *page_at(struct memory_copy *copy, u64 address)
{
	u64 number = address / PAGE_BYTES;
	u64 slot = (number + (number >> 11) * 0x9e3779b1U) & copy->cache_mask;
	char *page = copy->cache + slot * PAGE_BYTES;

	if (!address)
		return NULL;
	if (copy->tags[slot] != address)
		copy->tags[slot] = unpack_page(copy, address, page) ? address : 0;
	return copy->tags[slot] ? page : NULL;
}

static bool read_copy(const struct process *process, u64 address, void *buffer, size_t size)
{
	struct memory_copy *copy = process->context;

	for (char *out = buffer; size;) {
		size_t within = address % PAGE_BYTES, part = MIN(size, PAGE_BYTES - within);

		copy->allowance -= (s64)part + READ_COST;

		const char *page = copy->allowance < 0 ? NULL : page_at(copy, address - within);

		if (!page)
			return false;
		out = mempcpy(out, page + within, part);
		address += part;
		size -= part;
	}
	return true;
}

static int open_mapped_file(const struct process *process, const struct process_mapping *mapping)
{
	return process_open_mapped_file(((struct memory_copy *)process->context)->live, mapping);
}

static int open_root(const struct process *process)
{
	return process_open_root(((struct memory_copy *)process->context)->live);
}

/* Memory that was unmapped or moved meanwhile looked unused, but it did not hold zeros. */
static void forget_unmapped(struct memory_copy *copy)
{
	g_autoptr(Process) now = process_open(copy->live->tid, NULL);

	for (guint i = 0; now && i < copy->chunks->len; i++) {
		struct chunk *chunk = &g_array_index(copy->chunks, struct chunk, i);

		if (!ranges_find(now->mappings, chunk->range.start))
			chunk->is_anonymous = false;
	}
}

static bool copy_all(struct memory_copy *copy, GError **error)
{

	pthread_t threads[MAX_COPIERS];
	guint count = MIN(g_get_num_processors(), MAX_COPIERS);

	copy->pagemap = open_pagemap(copy->live);
	if (copy->pagemap < 0)
		return failed(error, "cannot read /proc/%u/pagemap: %s", copy->live->tid,
			      g_strerror(errno));
	for (guint i = 0; i < count; i++)
		threads[i] = thread_start("copy", copy_chunks, copy);
	for (guint i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	close(copy->pagemap);
	forget_unmapped(copy);
	if (copy->lacks_room)
		return failed(error, "the machine has too little free memory for a copy of it");
	if (process_has_ended(copy->live))
		return failed(error, "it has exited, or run another program");
	return copy->copied_pages ||
	       failed(error, "its memory cannot be read: that needs CAP_SYS_PTRACE");
}

struct memory_copy *memory_copy_take(u32 tid, GError **error)
{
	static const struct process_source source = { read_copy, open_mapped_file, open_root };
	g_autoptr(MemoryCopy) copy = g_new0(struct memory_copy, 1);

	copy->chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
	if (anonymous_memory_of(tid) > MAX_COPIED_BYTES) {
		(void)failed(error, "it uses more than the limit of 64 GiB");
		return NULL;
	}
	copy->live = process_open(tid, NULL);
	if (!copy->live)
		(void)failed(error, "it has exited");
	if (!copy->live || !list_chunks(copy, error) || !copy_all(copy, error))
		return NULL;

	u64 cached_pages = LEAST_CACHED_PAGES;

	while (cached_pages < copy->copied_pages / 16)
		cached_pages *= 2;
	copy->cache_mask = cached_pages - 1;
	copy->tags = g_new0(u64, cached_pages);
	copy->cache = NEW_LARGE(char, cached_pages *PAGE_BYTES);
	copy->allowance = FREE_READING + (s64)copy->copied_pages * PAGE_BYTES * MAX_TIMES_READ;
	copy->process = process_new(tid, copy->live->mappings, &source, copy);
	return g_steal_pointer(&copy);
}

void memory_copy_free(struct memory_copy *copy)
{
	for (guint i = 0; i < copy->chunks->len; i++)
		g_free(g_array_index(copy->chunks, struct chunk, i).pages);
	g_array_unref(copy->chunks);
	g_clear_pointer(&copy->process, process_release);
	g_clear_pointer(&copy->live, process_release);
	g_free(copy->tags);
	g_free(copy->cache);
	g_free(copy);
}

struct process *memory_copy_process(struct memory_copy *copy)
{
	return copy->process;
}

bool memory_copy_check(const struct memory_copy *copy, GError **error)
{
	if (copy->came_late)
		return failed(error, "it has exited, or run another program");
	return copy->allowance >= 0 ||
	       failed(error, "its objects overlap or lead in circles: the heap is damaged");
}
