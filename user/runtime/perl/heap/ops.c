/* Compiled code: the slabs of a sub's ops, their constants, and the identifiers among those. */
#include "runtime/perl/heap/reader.h"

enum {
	MAX_ITEMS = 1 << 10,
	MAX_IDENTIFIER_BYTES = 64,
};

void perl_heap_note_identifier(struct reader *reader, const char *text)
{
	if (!text || !*text || g_ascii_isdigit(*text) || strlen(text) > MAX_IDENTIFIER_BYTES)
		return;
	for (const char *at = text + (*text == '-'); *at; at++)
		if (!g_ascii_isalnum(*at) && *at != '_' && (u8)*at <= INT8_MAX)
			return;
	g_hash_table_add(reader->identifiers, g_string_chunk_insert_const(reader->texts, text));
}

/* The compiler turns a literal subscript, and the name of a method, into a shared key. */
void perl_heap_note_constant(struct reader *reader, u64 address)
{
	const u32 mask = VALUE_HAS_STRING | VALUE_SHARES_STRING | VALUE_STRING_IS_STATIC;
	struct value value;

	if (!perl_heap_find(reader, address) || !perl_heap_value(reader, address, &value) ||
	    value.type < VALUE_STRING || value.type > VALUE_MAGICAL ||
	    (value.flags & mask) != (VALUE_HAS_STRING | VALUE_SHARES_STRING) ||
	    perl_heap_word(reader, value.body + STRING_ROOM))
		return;

	g_autofree char *text = perl_heap_key_text(reader, value.content - KEY_TEXT);

	perl_heap_note_identifier(reader, text);
}

/* Such as the word before a fat comma. */
static void note_bareword(struct reader *reader, const u8 *op, const GArray *pad)
{
	u64 address = word_at(op, CODE_CONSTANT), index = word_at(op, CODE_TARGET);
	struct value value;

	if (!address && index < pad->len)
		address = g_array_index(pad, u64, index);
	if (!perl_heap_value(reader, address, &value) || !(value.flags & VALUE_HAS_STRING))
		return;

	g_autofree char *text = perl_heap_text(
		reader, value.content, perl_heap_word(reader, value.body + STRING_LENGTH), true);

	perl_heap_note_identifier(reader, text);
}

static void gather_constant(struct reader *reader, u64 word)
{
	perl_heap_guess(reader, word);
	perl_heap_note_constant(reader, word);
}

/* A chain of subscripts is one op, whose items follow their number. */
static void gather_subscripts(struct reader *reader, u64 items)
{
	u64 count = perl_heap_word(reader, items - WORD);

	if (count > MAX_ITEMS)
		return;
	reader->bytes += (count + 1) * WORD;
	for (u64 i = 0; i < count; i++)
		gather_constant(reader, perl_heap_word(reader, items + i * WORD));
}

/* Ops that the optimiser adds are in no slab, and are found from their neighbours. */
static void gather_loose_ops(struct reader *reader, u64 address)
{
	u8 op[CODE_ITEMS + WORD];

	for (u32 i = 0; i < MAX_ITEMS && perl_heap_bytes(reader, address, op, sizeof(op)); i++) {
		u32 bits = half_at(op, CODE_BITS);

		if (bits & CODE_IS_IN_SLAB)
			return;
		reader->bytes += sizeof(op);
		if ((bits & CODE_TYPE_MASK) == reader->at->op_multideref)
			gather_subscripts(reader, word_at(op, CODE_ITEMS));
		address = bits & CODE_HAS_SIBLING ? word_at(op, CODE_SIBLING) : 0;
	}
}

static void gather_op(struct reader *reader, const u8 *op, size_t size, const GArray *pad)
{
	const struct perl_heap_offsets *at = reader->at;
	u32 bits = half_at(op, CODE_BITS), type = bits & CODE_TYPE_MASK;
	bool is_statement =
		(type ?: word_at(op, CODE_FORMER_TYPE)) == reader->walker_at->op_nextstate;

	if (type == at->op_freed)
		return;
	if (bits & CODE_HAS_SIBLING)
		gather_loose_ops(reader, word_at(op, CODE_SIBLING));
	if (bits & CODE_HAS_CHILDREN && size > CODE_FIRST_CHILD)
		gather_loose_ops(reader, word_at(op, CODE_FIRST_CHILD));
	/* Without threads, a statement holds the glob of its file, even once it is optimised away.
	 */
	if (is_statement && size > reader->walker_at->statement_file)
		perl_heap_guess(reader, word_at(op, reader->walker_at->statement_file));
	if (type == CODE_REMOVED || is_statement)
		return;
	if (type == at->op_const && size > CODE_CONSTANT && op[CODE_PRIVATE] & at->const_is_bare)
		note_bareword(reader, op, pad);
	if (type == at->op_multideref && size > CODE_ITEMS)
		gather_subscripts(reader, word_at(op, CODE_ITEMS));
	for (size_t offset = CODE_SIZE; offset < size; offset += WORD)
		gather_constant(reader, word_at(op, offset));
}

static u16 quarter_at(const void *bytes, size_t offset)
{
	return word_at(bytes, offset / WORD * WORD) >> offset % WORD * CHAR_BIT;
}

/* A slab is filled from its end. Gives the next one. */
static u64 gather_slab(struct reader *reader, u64 slab, const GArray *pad)
{
	const struct perl_heap_offsets *at = reader->at;
	struct record header;

	perl_heap_bytes(reader, slab, &header, at->slab_slots);

	size_t end = at->slab_origin + (size_t)quarter_at(&header, SLAB_WORDS) * WORD;
	size_t offset = at->slab_slots + (size_t)quarter_at(&header, SLAB_FREE_WORDS) * WORD;
	g_autofree u8 *bytes = g_malloc(end + 1);

	if (!perl_heap_bytes(reader, slab, bytes, end))
		return 0;
	reader->bytes += end;
	for (size_t size; offset < end; offset += size) {
		size = (size_t)quarter_at(bytes, offset + SLOT_WORDS) * WORD;
		if (size < SLOT_CODE + CODE_SIZE || offset + size > end)
			break;
		gather_op(reader, bytes + offset + SLOT_CODE, size - SLOT_CODE, pad);
	}
	return word_at(&header, SLAB_NEXT);
}

static u64 first_slab(const struct reader *reader, u64 op)
{
	u8 slot[SLOT_CODE + CODE_SIZE];

	if (!op || !perl_heap_bytes(reader, op - SLOT_CODE, slot, sizeof(slot)) ||
	    !(half_at(slot, SLOT_CODE + CODE_BITS) & CODE_IS_IN_SLAB))
		return 0;

	u64 origin = op - SLOT_CODE - (u64)quarter_at(slot, SLOT_PLACE) * WORD;

	return perl_heap_word(reader, origin - reader->at->slab_origin + SLAB_FIRST);
}

u32 perl_heap_code(const struct reader *reader, u64 op)
{
	u64 slab = first_slab(reader, op);

	return slab ? heap_find(reader->graph, slab) : HEAP_NONE;
}

void perl_heap_describe_code(struct reader *reader, u64 op, const GArray *pad)
{
	u64 first = first_slab(reader, op);

	if (!first || heap_find(reader->graph, first))
		return;

	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (u64 slab = first; slab && g_hash_table_add(seen, GSIZE_TO_POINTER(slab));)
		slab = gather_slab(reader, slab, pad);
	perl_heap_finish(reader, heap_object(reader->graph, first), reader->code_name, 0);
}
