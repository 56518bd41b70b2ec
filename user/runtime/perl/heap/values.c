/* The class, the bytes and the references of a value. */
#include "runtime/perl/heap/reader.h"

/* A length beyond this is damage. */
#define MAX_BUFFER_BYTES (UINT64_C(1) << 38)

enum {
	MAX_MAGIC = 1 << 10,
	MAX_PATTERN_DATA = 1 << 16,
};

static u32 add_class(const struct reader *reader, const char *text, bool is_transparent)
{
	return heap_add_name(reader->graph,
			     &(struct heap_name){ text, .is_transparent = is_transparent });
}

/* As Perl's ref spells them. */
void perl_heap_name_types(struct reader *reader)
{
	static const char *const names[VALUE_OBJECT + 1] = {
		[VALUE_RANGES] = "INVLIST", [VALUE_PATTERN] = "REGEXP", [VALUE_GLOB] = "GLOB",
		[VALUE_LVALUE] = "LVALUE",  [VALUE_ARRAY] = "ARRAY",    [VALUE_HASH] = "HASH",
		[VALUE_SUB] = "CODE",       [VALUE_FORMAT] = "FORMAT",  [VALUE_HANDLE] = "IO",
		[VALUE_OBJECT] = "OBJECT",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		reader->type_names[i] = add_class(reader, names[i] ?: "SCALAR", false);
	reader->reference_name = add_class(reader, "REF", true);
	reader->version_name = add_class(reader, "VSTRING", false);
	reader->pad_name = add_class(reader, "ARRAY", true);
	reader->code_name = add_class(reader, "compiled code", true);
	reader->tie_name = perl_heap_mark(reader, "[tied]", HEAP_NONE);
	reader->magic_name = perl_heap_mark(reader, "[magic]", HEAP_NONE);
}

/* Where a body ends. One without magic has no room for it, and a number has no body. */
static u32 end_of_body(const struct reader *reader, u32 type)
{
	static const u32 sizes[VALUE_OBJECT] = {
		[VALUE_STRING] = STRING_SIZE,
		[VALUE_RANGES] = RANGES_SIZE,
		[VALUE_STRING_INTEGER] = STRING_INTEGER_SIZE,
		[VALUE_STRING_NUMBER] = STRING_NUMBER_SIZE,
		[VALUE_MAGICAL] = MAGICAL_SIZE,
		[VALUE_GLOB] = GLOB_SIZE,
		[VALUE_LVALUE] = LVALUE_SIZE,
		[VALUE_ARRAY] = ARRAY_SIZE,
		[VALUE_HASH] = HASH_SIZE,
		[VALUE_HANDLE] = HANDLE_SIZE,
	};

	if (type == VALUE_SUB || type == VALUE_FORMAT)
		return reader->at->sub_size;
	if (type == VALUE_PATTERN)
		return reader->at->pattern_size;
	return type == VALUE_OBJECT ? reader->at->object_size : sizes[type];
}

/* What was cut from a string's start is counted in the byte before it or, if that is 0, a word. */
static u64 chopped_bytes(const struct reader *reader, u64 string)
{
	u8 count;

	perl_heap_bytes(reader, string - 1, &count, 1);
	return count ?: perl_heap_word(reader, string - 1 - WORD);
}

/* A buffer that is copied on write ends in the number of its other users, who divide it. */
static u64 string_bytes(const struct reader *reader, const struct value *value,
			const struct record *body)
{
	u64 room = word_at(body, STRING_ROOM);
	u8 others = 0;

	if (!value->content)
		return 0;
	if (value->flags & VALUE_SHARES_STRING && !room)
		return value->flags & VALUE_STRING_IS_STATIC
			       ? 0
			       : perl_heap_key_share(reader, value->content - KEY_TEXT);
	if (value->flags & VALUE_SHARES_STRING)
		perl_heap_bytes(reader, value->content + room - 1, &others, 1);
	else if (value->flags & VALUE_IS_CHOPPED)
		room += chopped_bytes(reader, value->content);
	return room < MAX_BUFFER_BYTES ? (room + others / 2) / (others + 1) : 0;
}

static void gather_array(struct reader *reader, const struct value *array,
			 const struct record *body)
{
	u64 room = word_at(body, ARRAY_LAST_ROOM) + 1, count = word_at(body, ARRAY_LAST) + 1;
	u64 shifted = array->content - word_at(body, ARRAY_BUFFER), block[BLOCK_WORDS];

	if (!array->content)
		return;
	if (room > MAX_BUFFER_BYTES / WORD || count > room) {
		heap_count_unfollowed(reader->graph, 1);
		return;
	}
	reader->bytes += room * WORD + (shifted < MAX_BUFFER_BYTES ? shifted : 0);
	if (!(array->flags & ARRAY_OWNS_ELEMENTS))
		return;
	for (u64 done = 0, part; (part = MIN(count - done, BLOCK_WORDS)); done += part) {
		if (!perl_heap_bytes(reader, array->content + done * WORD, block, part * WORD)) {
			heap_count_unfollowed(reader->graph, MIN(count - done, reader->last_value));
			return;
		}
		for (u64 i = 0; i < part; i++)
			perl_heap_refer(reader, block[i], HEAP_NONE, HOLD_OF_PROGRAM);
	}
}

/* A copy of a pattern borrows the program of its original. */
static void gather_pattern(struct reader *reader, const struct value *pattern,
			   const struct record *body)
{
	const struct perl_heap_offsets *at = reader->at;
	u64 program = word_at(body, at->pattern_program);

	perl_heap_guess_all(reader, pattern->body + STRING_SIZE,
			    (at->pattern_size - STRING_SIZE) / WORD);
	perl_heap_guess_all(reader, word_at(body, at->pattern_substrings), SUBSTRINGS_SIZE / WORD);
	if (word_at(body, at->pattern_original) || !program)
		return;

	u64 data = perl_heap_word(reader, program + at->program_data);

	if (data)
		perl_heap_guess_all(reader, data + PROGRAM_DATA_ITEMS,
				    MIN((u32)perl_heap_word(reader, data + PROGRAM_DATA_COUNT),
					MAX_PATTERN_DATA));
}

static void gather_one_magic(struct reader *reader, const struct record *magic)
{
	u8 type = magic->bytes[MAGIC_TYPE];
	u64 object = word_at(magic, MAGIC_OBJECT), pointer = word_at(magic, MAGIC_POINTER);
	s64 length = (s64)word_at(magic, MAGIC_LENGTH);
	u32 name = type == MAGIC_TIE || type == MAGIC_SCALAR_TIE ? reader->tie_name
		   : type == MAGIC_EXTENSION                     ? reader->magic_name
								 : HEAP_NONE;

	reader->bytes += MAGIC_SIZE;
	if (magic->bytes[MAGIC_FLAGS] & MAGIC_OWNS_OBJECT) {
		perl_heap_refer(reader, object, name, HOLD_OF_PROGRAM);
		/* Perl counts that array twice. */
		if (type == MAGIC_WEAK_REFERRERS)
			perl_heap_guess(reader, object);
	}
	if (length == MAGIC_POINTS_AT_VALUE)
		perl_heap_refer(reader, pointer, name, HOLD_OF_PROGRAM);
	else if (!length)
		perl_heap_guess(reader, pointer);
	else if (pointer && (u64)length < MAX_BUFFER_BYTES && type != MAGIC_UTF8_CACHE)
		reader->bytes += length;
}

/* Whether it makes the value a version string. */
static bool gather_magic(struct reader *reader, u64 address)
{
	bool is_version = false;
	struct record magic;

	for (u32 i = 0; address && i < MAX_MAGIC; i++, address = word_at(&magic, MAGIC_NEXT)) {
		if (!perl_heap_bytes(reader, address, &magic, MAGIC_SIZE))
			heap_count_unfollowed(reader->graph, 1);
		gather_one_magic(reader, &magic);
		is_version |= magic.bytes[MAGIC_TYPE] == MAGIC_VERSION;
	}
	return is_version;
}

/* Gives the class that it has if it is not blessed. */
static u32 gather_scalar(struct reader *reader, const struct value *value,
			 const struct record *body)
{
	if (value->type == VALUE_LVALUE)
		perl_heap_guess(reader, word_at(body, LVALUE_TARGET));
	if (value->flags & VALUE_IS_REFERENCE) {
		if (!(value->flags & VALUE_IS_WEAK))
			perl_heap_refer(reader, value->content, HEAP_NONE, HOLD_OF_PROGRAM);
		return reader->reference_name;
	}
	if (value->type >= VALUE_GLOB && (value->flags & VALUE_SLOTS_MASK) == VALUE_HAS_SLOTS) {
		perl_heap_gather_glob(reader, value);
		return reader->type_names[VALUE_GLOB];
	}
	if (value->type >= VALUE_STRING)
		reader->bytes += string_bytes(reader, value, body);
	if (value->type == VALUE_PATTERN)
		gather_pattern(reader, value, body);
	return reader->type_names[value->type];
}

static u32 gather(struct reader *reader, const struct value *value, const struct record *body)
{
	if (value->type < VALUE_ARRAY)
		return gather_scalar(reader, value, body);
	if (value->type == VALUE_ARRAY)
		gather_array(reader, value, body);
	else if (value->type == VALUE_HASH)
		perl_heap_gather_hash(reader, value, body);
	else if (value->type == VALUE_SUB || value->type == VALUE_FORMAT)
		perl_heap_gather_sub(reader, value, body);
	else if (value->type == VALUE_OBJECT && reader->at->object_size)
		perl_heap_gather_fields(reader, body);
	return reader->type_names[value->type];
}

void perl_heap_describe(struct reader *reader, u32 object, const struct value *value)
{
	u32 end = end_of_body(reader, value->type);
	u32 start = value->type < VALUE_MAGICAL ? STRING_LENGTH : 0;
	bool has_magic = end && !start;
	struct record body;

	reader->bytes = VALUE_BYTES;
	if (end) {
		reader->bytes += end - start;
		if (!perl_heap_bytes(reader, value->body + start, body.bytes + start, end - start))
			heap_count_unfollowed(reader->graph, 1);
	}

	u32 own_class = gather(reader, value, &body);

	if (has_magic && gather_magic(reader, word_at(&body, BODY_MAGIC)))
		own_class = reader->version_name;
	if (has_magic && value->flags & VALUE_IS_BLESSED) {
		const struct package *package =
			perl_heap_package(reader, word_at(&body, BODY_STASH));

		own_class = package->name;
		if (!package->is_listed)
			perl_heap_guess(reader, word_at(&body, BODY_STASH));
	}
	perl_heap_finish(reader, object, own_class, value->count);
}
