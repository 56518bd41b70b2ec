/* From words of the target to references and roots. */
#include "runtime/ruby/heap/reader.h"

enum {
	MAX_BELIEVED_LOSS = 1 << 24
};

void ruby_hold(struct reader *r, u64 value, struct hold hold)
{
	if (is_pointer(value))
		(hold.is_root ? heap_add_root : heap_refer)(r->graph, heap_object(r->graph, value),
							    hold.name, hold.kind);
}

bool ruby_hold_guess(struct reader *r, u64 word, struct hold hold)
{
	if (!ruby_is_object(r, word))
		return false;
	ruby_hold(r, word, hold);
	return true;
}

void ruby_hold_all(struct reader *r, struct span span, u32 first_word, struct hold hold)
{
	struct records records;

	FOR_RECORDS (record, r, &records, span)
		for (u32 i = first_word; i < span.words; i++)
			ruby_hold(r, record[i], hold);
	if (records.left.count)
		ruby_lose_buffer(r, records.left.count);
}

void ruby_lose_buffer(struct reader *r, u64 references)
{
	r->has_lost_buffers = true;
	heap_count_unfollowed(r->graph, MIN(references, MAX_BELIEVED_LOSS));
}

void ruby_hold_guesses(struct reader *r, u64 address, u64 bytes, struct hold hold)
{
	struct records records;

	FOR_RECORDS (word, r, &records, WORDS_AT(address, bytes / WORD))
		ruby_hold_guess(r, *word, hold);
}
