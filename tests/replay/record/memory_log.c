#include "replay/record/memory_log.h"

#include <string.h>

#include "arch.h"
#include "replay/record/secrets.h"
#include "replay/replay_file.h"

enum {
	/* On each side of a read, so that a walker can come to read a neighbouring field. */
	MARGIN_BYTES = 64,
};

/* It is read once, so all reads agree although other threads are running. */
struct page {
	u64 address;
	bool is_code;
	u8 bytes[PAGE_BYTES];
	bool kept[PAGE_BYTES];
};

struct memory_log {
	struct process *live, *process;
	u64 stack_end;
	char **secrets;
	GHashTable *pages; /* by address */
};

static struct page *page_at(struct memory_log *log, u64 address)
{
	u64 start = address - address % PAGE_BYTES;
	const struct process_mapping *mapping = ranges_find(log->live->mappings, start);
	struct page *known = g_hash_table_lookup(log->pages, &start);

	if (known || !mapping)
		return known;

	g_autofree struct page *page = g_new0(struct page, 1);

	if (!process_read(log->live, start, page->bytes, PAGE_BYTES))
		return NULL;
	page->address = start;
	page->is_code = mapping->executable;
	if (log->stack_end - start < PAGE_BYTES)
		memset(page->bytes, 0, log->stack_end - start);
	blot_out(page->bytes, PAGE_BYTES, log->secrets);
	g_hash_table_insert(log->pages, &page->address, page);
	return g_steal_pointer(&page);
}

static void keep_margin(struct memory_log *log, u64 start)
{
	for (u64 at = start; at < start + MARGIN_BYTES; at++) {
		struct page *page = page_at(log, at);

		if (page && !page->is_code)
			page->kept[at % PAGE_BYTES] = true;
	}
}

static bool read_and_keep(const struct process *process, u64 address, void *buffer, size_t size)
{
	struct memory_log *log = process->context;

	for (size_t done = 0, part; done < size; done += part) {
		struct page *page = page_at(log, address + done);
		size_t offset = (address + done) % PAGE_BYTES;

		if (!page)
			return false;
		part = MIN(size - done, PAGE_BYTES - offset);
		memcpy((u8 *)buffer + done, page->bytes + offset, part);
		memset(page->kept + offset, true, part);
	}
	keep_margin(log, address - MARGIN_BYTES);
	keep_margin(log, address + size);
	return true;
}

static int open_live_file(const struct process *process, const struct process_mapping *mapping)
{
	return process_open_mapped_file(((struct memory_log *)process->context)->live, mapping);
}

struct memory_log *memory_log_new(struct process *live, u64 stack_pointer, char **secrets)
{
	static const struct process_source source = { read_and_keep, open_live_file };
	struct memory_log *log = g_new(struct memory_log, 1);

	*log = (struct memory_log){
		process_acquire(live), process_new(live->tid, live->mappings, &source, log),
		stack_pointer - RED_ZONE_BYTES, secrets,
		g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)
	};
	return log;
}

void memory_log_free(struct memory_log *log)
{
	g_hash_table_unref(log->pages);
	process_release(log->process);
	process_release(log->live);
	g_free(log);
}

struct process *memory_log_process(struct memory_log *log)
{
	return log->process;
}

static gint by_address(gconstpointer left, gconstpointer right)
{
	const struct page *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static void end_piece(GVariantBuilder *pieces, GByteArray *piece, u64 end)
{
	if (piece->len)
		add_piece(pieces, end - piece->len, piece->data, piece->len);
	g_byte_array_set_size(piece, 0);
}

GVariant *memory_log_pieces(struct memory_log *log)
{
	g_autoptr(GList) pages = g_list_sort(g_hash_table_get_values(log->pages), by_address);
	g_autoptr(GByteArray) piece = g_byte_array_new();
	GVariantBuilder pieces = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(PIECES_TYPE));
	u64 end = 0;

	for (const GList *item = pages; item; item = item->next) {
		const struct page *page = item->data;

		for (size_t i = 0; i < PAGE_BYTES; i++) {
			if (!page->kept[i])
				continue;
			if (page->address + i != end)
				end_piece(&pieces, piece, end);
			g_byte_array_append(piece, page->bytes + i, 1);
			end = page->address + i + 1;
		}
	}
	end_piece(&pieces, piece, end);
	return g_variant_builder_end(&pieces);
}
