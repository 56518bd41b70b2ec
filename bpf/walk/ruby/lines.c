/* From a pc to its line, through the rank index that Ruby keeps for each instruction sequence. */
#include "walk/ruby/ruby.h"

/*
 * struct succ_index_table. It has one bit for each word of code, set where a line entry starts, and
 * answers how many are set up to a position. The first answers are stored outright. After them,
 * a block has the count before it, the counts before each of its words, and the bits.
 */
enum {
	DIRECT_POSITIONS = 54,
	DIRECT_PER_WORD = 9,
	DIRECT_BITS = 7,
	BLOCKS = DIRECT_POSITIONS / DIRECT_PER_WORD * 8,
	BLOCK_BYTES = 80,
	BLOCK_POSITIONS = 512,
	BLOCK_WORD_RANKS = 8,
	WORD_RANK_BITS = 9,
	BLOCK_WORDS = 16,
};

static inline u64 packed_field(u64 word, u64 index, u64 bits)
{
	return word >> index * bits & ((1ULL << bits) - 1);
}

static inline u64 rank(struct walk *w, u64 table, u64 position)
{
	if (position < DIRECT_POSITIONS)
		return packed_field(read_u64(w, table + position / DIRECT_PER_WORD * 8),
				    position % DIRECT_PER_WORD, DIRECT_BITS);
	position -= DIRECT_POSITIONS;

	u64 block = table + BLOCKS + position / BLOCK_POSITIONS * BLOCK_BYTES;
	u64 word = position % BLOCK_POSITIONS / 64;
	u64 before = read_u32(w, block);

	if (word)
		before += packed_field(read_u64(w, block + BLOCK_WORD_RANKS), word - 1,
				       WORD_RANK_BITS);
	return before + __builtin_popcountll(read_u64(w, block + BLOCK_WORDS + word * 8)
					     << (63 - position % 64));
}

WALKER u32 ruby_frame_line(struct walk *w)
{
	if (!w || !ruby_state(w)->iseq)
		return 0;

	const struct ruby_offsets *at = ruby_at(w);
	u64 body = read_u64(w, ruby_state(w)->iseq + at->iseq_body);
	u64 position = (ruby_state(w)->pc - read_u64(w, body + at->body_code)) / 8;
	u64 count = read_u32(w, body + at->body_line_count);
	u64 entry = 0;

	/* A JIT stores pc only before a call, so the leaf's may still point into another method. */
	if (position > read_u32(w, body + at->body_code_words))
		return ruby_first_line(w, body);
	/* pc is past the instruction that is running. */
	if (count > 1)
		entry = rank(w, read_u64(w, body + at->body_line_index), position - !!position) - 1;
	if (entry >= count)
		return ruby_first_line(w, body);
	return read_u32(w, read_u64(w, body + at->body_lines) + entry * at->line_entry_size);
}
