/* Arrays and hash tables in the target, read a block at a time. */
#include "runtime/ruby/heap/reader.h"

#define DELETED_HASH UINT64_MAX /* RESERVED_HASH_VAL */

enum {
	MAX_POWER = 32,
	/* A set of up to this power is searched without bins. */
	MAX_POWER_WITHOUT_BINS = 4,
	SET_ENTRY_WORDS = 2,
	ID_SHIFT = 4, /* ID_SCOPE_SHIFT */
};

/* How st_table and set_table begin. */
struct table_head {
	u8 entry_power, bin_power, bin_width_power;
	u32 rebuilds;
	u64 type, count;
};

struct table_entries {
	u64 start, bound, address;
};

static struct span span_of(const struct table_head *head, const struct table_entries *entries,
			   u32 words, bool has_bins)
{
	if (head->entry_power > MAX_POWER || head->bin_power > MAX_POWER + 1 ||
	    head->bin_width_power > 3 || !is_pointer(head->type) || !is_pointer(entries->address) ||
	    entries->start > entries->bound || entries->bound > UINT64_C(1) << head->entry_power ||
	    head->count > entries->bound)
		return (struct span){ 0 };
	return (struct span){ entries->address + entries->start * words * WORD,
			      entries->bound - entries->start, words, RECORDS_HASHED,
			      ((u64)words * WORD << head->entry_power) +
				      ((u64)has_bins
				       << (head->bin_power + head->bin_width_power)) };
}

struct span ruby_table(const struct reader *r, u64 table)
{
	struct {
		struct table_head head;
		u64 bins;
		struct table_entries entries;
	} copy;

	if (!is_pointer(table) || !process_read(r->process, table, &copy, sizeof(copy)))
		return (struct span){ 0 };
	return span_of(&copy.head, &copy.entries, ENTRY_WORDS, copy.bins);
}

struct span ruby_set_table(const struct reader *r, u64 table)
{
	struct {
		struct table_head head;
		struct table_entries entries;
	} copy;

	if (!process_read(r->process, table, &copy, sizeof(copy)))
		return (struct span){ 0 };
	return span_of(&copy.head, &copy.entries, SET_ENTRY_WORDS,
		       copy.head.entry_power > MAX_POWER_WITHOUT_BINS);
}

struct span ruby_id_table(const struct reader *r, u64 table)
{
	struct {
		u32 capacity, count, used;
		u64 items;
	} copy;

	if (!is_pointer(table) || !process_read(r->process, table, &copy, sizeof(copy)) ||
	    copy.capacity & (copy.capacity - 1) || copy.used > copy.capacity ||
	    copy.count > copy.used)
		return (struct span){ 0 };
	return (struct span){ copy.items, copy.capacity, ITEM_WORDS, RECORDS_BY_ID,
			      sizeof(copy) + (u64)copy.capacity * ITEM_WORDS * WORD };
}

u64 ruby_id_of_item(const u64 *item)
{
	return (u64)(u32)item[ITEM_SERIAL] << ID_SHIFT;
}

static bool refill(const struct reader *r, struct records *records)
{
	struct span *left = &records->left;

	if (!left->count)
		return false;

	u64 count = MIN(left->count, RECORD_BUFFER_WORDS / left->words);

	records->next = 0;
	records->filled = count * left->words;
	if (!process_read(r->process, left->address, records->buffer,
			  (size_t)records->filled * WORD))
		return false;
	left->address += (u64)records->filled * WORD;
	left->count -= count;
	return true;
}

static bool is_vacant(const struct reader *r, enum record_kind kind, const u64 *record)
{
	switch (kind) {
	case RECORDS_PAIRED:
		return *record == r->at->undefined;
	case RECORDS_HASHED:
		return record[ENTRY_HASH] == DELETED_HASH;
	case RECORDS_BY_ID:
		return !ruby_id_of_item(record);
	default:
		return false;
	}
}

const u64 *ruby_next_record(const struct reader *r, struct records *records)
{
	while (records->next < records->filled || refill(r, records)) {
		const u64 *record = records->buffer + records->next;

		records->next += records->left.words;
		if (!is_vacant(r, records->left.kind, record))
			return record;
	}
	return NULL;
}

const u64 *ruby_first_record(const struct reader *r, struct records *records, struct span span)
{
	records->left = span;
	records->next = records->filled = 0;
	return ruby_next_record(r, records);
}
