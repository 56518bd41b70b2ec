/* Copies the names of a language frame out of the target, while they still mean that frame. */
#include "walk/walk.h"

enum {
	WORDS_PER_TURN = 8,
	SYMBOL_WORDS_BOUND = 1024,
};

_Static_assert(sizeof(struct raw_symbol) / 8 <= SYMBOL_WORDS_BOUND, "all of it is hashed");

static inline u64 *text_word(struct raw_symbol *symbol, u64 index)
{
	return (u64 *)symbol->text + index;
}

WALKER int symbol_begin(struct walk *w)
{
	if (!w)
		return 0;
	__builtin_memset(&w->symbol, 0, offsetof(struct raw_symbol, text));
	w->symbol.type = RECORD_SYMBOL;
	w->symbol.runtime = w->runtime.raw.kind;
	return 0;
}

WALKER int symbol_add(struct walk *w, u32 part, u64 address, u64 bytes)
{
	if (!w)
		return false;

	struct raw_symbol *symbol = &w->symbol;
	u64 index = opaque(part), start = opaque(symbol->text_bytes);
	u64 kept = opaque(bytes < SYMBOL_PART_BYTES ? bytes : SYMBOL_PART_BYTES);

	if (index >= SYMBOL_PARTS || start >= SYMBOL_TEXT_BYTES || kept > SYMBOL_PART_BYTES)
		return false;
	/* Parts fill whole words, padded with zeros, because words are what is hashed. */
	*text_word(symbol, (start + kept) / 8) = 0;
	if (!env_read(w, symbol->text + start, kept, address))
		return false;
	symbol->parts[index].start = start;
	symbol->parts[index].bytes = kept;
	symbol->text_bytes = start + (kept + 7) / 8 * 8;
	return true;
}

WALKER int symbol_set_native(struct walk *w, u64 address)
{
	if (!w || !walk_find_mapping(w, address))
		return 0;
	w->symbol.native_file = w->mapping.file;
	w->symbol.native_offset = mapping_offset(&w->mapping, address);
	return 0;
}

/* Hashes the words from scratch[0] to scratch[1], or as many as one turn takes. */
static ALWAYS_INLINE int hash_next_words(struct walk *w)
{
	u64 index = w->scratch[0], end = w->scratch[1], id = w->symbol.id;

	for (u32 i = 0; i < WORDS_PER_TURN && index < end; i++)
		id = hash_mix(id, ((const u64 *)&w->symbol)[bounded(index++, SYMBOL_WORDS_BOUND)]);
	w->scratch[0] = index;
	w->symbol.id = id;
	return index < end ? STEP_ON : STEP_DONE;
}

DEFINE_LOOP(hash_words, hash_next_words)

WALKER u64 symbol_finish(struct walk *w)
{
	if (!w)
		return 0;

	/* The content begins at native_file. */
	w->scratch[0] = offsetof(struct raw_symbol, native_file) / 8;
	w->scratch[1] = (offsetof(struct raw_symbol, text) + w->symbol.text_bytes) / 8;
	hash_words(w, SYMBOL_WORDS_BOUND / WORDS_PER_TURN);
	return env_send_symbol(w) ? w->symbol.id : 0;
}
