/* The size and the references of each plain type of object. */
#include "runtime/ruby/heap/reader.h"

#define STRING_IS_STATIC USER_FLAG(18)        /* STR_NOFREE */
#define ARRAY_INSIDE USER_FLAG(1)             /* RARRAY_EMBED_FLAG */
#define HASH_IS_LARGE USER_FLAG(3)            /* RHASH_ST_TABLE_FLAG */
#define SMALL_HASH_BOUND (0xf * USER_FLAG(8)) /* RHASH_AR_TABLE_BOUND_MASK */
#define BIGNUM_INSIDE USER_FLAG(2)            /* BIGNUM_EMBED_FLAG */

enum {
	/* The second of each pair is the object whose buffer it shares, if it does. */
	STRING_CAPACITY = 32,
	STRING_SHARED = 32,
	ARRAY_CAPACITY = 24,
	ARRAY_SHARED = 24,
	ARRAY_LENGTH = 16,
	ARRAY_ITEMS = 32,
	STRUCT_LENGTH = 16,
	STRUCT_ITEMS = 24,
	BIGNUM_LENGTH = 16,
	REGEXP_PATTERN = 16,
	REGEXP_SOURCE = 24,
	MATCH_STRING = 16,
	MATCH_REGEXP = 32,
	FILE_STATE = 16,
	/* No rb_io_t is smaller. */
	FILE_STATE_BYTES = 192,

	SMALL_HASH_PAIRS = 8,
	SMALL_HASH_HINT_BYTES = 8,
	/* A buffer that claims more than this is believed only if its end can be read. */
	TRUSTED_BYTES = 1 << 16,
};

bool ruby_read_object(const struct reader *r, u64 address, u8 buffer[SMALLEST_SLOT],
		      struct object *object)
{
	*object = (struct object){ address, .slot_bytes = SMALLEST_SLOT, .slot = buffer };
	if (!is_pointer(address) || !process_read(r->process, address, buffer, SMALLEST_SLOT))
		return false;
	object->flags = member(object, 0);
	return true;
}

static u32 hidden_name(const struct reader *r, u32 type)
{
	switch (type) {
	case TYPE_ARRAY:
		return r->names.hidden_array;
	case TYPE_HASH:
		return r->names.hidden_hash;
	case TYPE_STRING:
		return r->names.hidden_string;
	default:
		return r->names.hidden_other;
	}
}

static void begin(struct reader *r, const struct object *object, u64 bytes)
{
	u64 klass = member(object, OBJECT_CLASS);
	const struct class_facts *facts = klass ? ruby_class_facts(r, klass) : NULL;

	heap_describe(r->graph, object->id,
		      facts ? facts->name : hidden_name(r, object->flags & TYPE_MASK),
		      object->slot_bytes + bytes, FATE_GARBAGE);
	/* A singleton class is its object's own. Any other is better known by whoever named it. */
	if (facts && !facts->is_rooted)
		ruby_hold(r, klass, facts->real_class == klass ? BY_RUNTIME : BY_PROGRAM);
}

void ruby_begin_object(struct reader *r, const struct object *object, u64 bytes)
{
	struct variables variables = ruby_generic_variables(r, object);

	begin(r, object, bytes + variables.span.bytes);
	ruby_hold_variables(r, &variables);
	ruby_hold(r, ruby_fields_of(r, object), BY_PROGRAM);
}

static u64 believed(const struct reader *r, u64 address, u64 count, u64 each)
{
	u64 bytes;
	char last;

	if (__builtin_mul_overflow(count, each, &bytes))
		return 0;
	return bytes <= TRUSTED_BYTES || process_read(r->process, address + bytes - 1, &last, 1)
		       ? bytes
		       : 0;
}

static void describe_plain(struct reader *r, const struct object *object)
{
	struct variables variables = ruby_own_variables(r, object);

	begin(r, object, believed(r, variables.span.address, variables.span.bytes, 1));
	ruby_hold_variables(r, &variables);
}

static void describe_string(struct reader *r, const struct object *string)
{
	u64 storage =
		string->flags & (STRING_OUTSIDE | STRING_IS_STATIC | r->at->flag.shared_string);
	u64 buffer = member(string, r->walker->at.string_pointer);

	ruby_begin_object(r, string,
			  storage == STRING_OUTSIDE
				  ? believed(r, buffer, member(string, STRING_CAPACITY) + 1, 1)
				  : 0);
	if (storage & STRING_OUTSIDE && storage & r->at->flag.shared_string)
		ruby_hold(r, member(string, STRING_SHARED), BY_PROGRAM);
}

struct span ruby_array_items(const struct reader *r, const struct object *array)
{
	if (array->flags & ARRAY_INSIDE)
		return WORDS_AT(array->address + OBJECT_BODY,
				flag_field(array->flags, r->at->flag.array_length));

	struct span items = WORDS_AT(member(array, ARRAY_ITEMS), member(array, ARRAY_LENGTH));
	/* One that others share has their number in place of its capacity. */
	u64 capacity = array->flags & r->at->flag.array_is_root ? items.count
								: member(array, ARRAY_CAPACITY);

	if (array->flags & r->at->flag.shared_array)
		return items;
	items.bytes = believed(r, items.address, capacity, WORD);
	if (items.count > items.bytes / WORD)
		items.address = 0;
	return items;
}

static void describe_array(struct reader *r, const struct object *array)
{
	struct span items = ruby_array_items(r, array);

	ruby_begin_object(r, array, items.bytes);
	if (!(array->flags & ARRAY_INSIDE) && array->flags & r->at->flag.shared_array)
		ruby_hold(r, member(array, ARRAY_SHARED), BY_PROGRAM);
	else
		ruby_hold_all(r, items, 0, BY_PROGRAM);
}

struct span ruby_hash_pairs(const struct reader *r, const struct object *hash)
{
	bool is_in_slot = r->at->hash.is_in_slot;
	u64 table =
		is_in_slot ? hash->address + r->at->hash.table : member(hash, r->at->hash.table);
	u64 count = MIN(flag_field(hash->flags, SMALL_HASH_BOUND), SMALL_HASH_PAIRS);

	if (hash->flags & HASH_IS_LARGE) {
		struct span pairs = ruby_table(r, table);

		pairs.bytes += is_in_slot ? 0 : TABLE_BYTES;
		return pairs;
	}
	if (is_in_slot)
		return (struct span){ table + SMALL_HASH_HINT_BYTES, count, 2, RECORDS_PAIRED };
	return (struct span){ table, table ? count : 0, 2, RECORDS_PAIRED,
			      table ? SMALL_HASH_PAIRS * 2 * WORD : 0 };
}

static void describe_hash(struct reader *r, const struct object *hash)
{
	struct span pairs = ruby_hash_pairs(r, hash);

	ruby_begin_object(r, hash, pairs.bytes);
	if (pairs.words)
		ruby_hold_all(r, pairs, pairs.words - 2, BY_PROGRAM);
	else
		ruby_lose_buffer(r, 1);
	ruby_hold(r, member(hash, r->at->hash.default_value), BY_PROGRAM);
}

struct span ruby_struct_items(const struct reader *r, const struct object *object)
{
	struct span items = WORDS_AT(object->address + OBJECT_BODY,
				     flag_field(object->flags, r->at->flag.struct_length));

	if (!items.count) {
		items.address = member(object, STRUCT_ITEMS);
		items.bytes = believed(r, items.address, member(object, STRUCT_LENGTH), WORD);
		items.count = items.bytes / WORD;
	}
	return items;
}

static void describe_struct(struct reader *r, const struct object *object)
{
	const GArray *names = ruby_struct_members(r, member(object, OBJECT_CLASS));
	struct span items = ruby_struct_items(r, object);
	struct records records;
	u64 place = 0;

	ruby_begin_object(r, object, items.bytes);
	FOR_RECORDS (item, r, &records, items) {
		ruby_hold(
			r, *item,
			BY_NAME(place < names->len ? g_array_index(names, u32, place) : HEAP_NONE));
		place++;
	}
}

/* A compiled pattern starts with the address of its code. */
static void describe_regexp(struct reader *r, const struct object *regexp)
{
	u64 pattern = member(regexp, REGEXP_PATTERN);

	ruby_begin_object(r, regexp,
			  ruby_block_bytes(r, pattern) + ruby_block_bytes(r, word_at(r, pattern)));
	ruby_hold(r, member(regexp, REGEXP_SOURCE), BY_PROGRAM);
}

static void describe_file(struct reader *r, const struct object *file)
{
	u64 state = member(file, FILE_STATE), bytes = ruby_block_bytes(r, state);

	ruby_begin_object(r, file, bytes);
	ruby_hold_guesses(r, state, bytes ?: FILE_STATE_BYTES, BY_RUNTIME);
}

static void describe_bignum(struct reader *r, const struct object *number)
{
	ruby_begin_object(r, number,
			  number->flags & BIGNUM_INSIDE
				  ? 0
				  : believed(r, member(number, BIGNUM_LENGTH + WORD),
					     member(number, BIGNUM_LENGTH), WORD));
}

static void describe_small(struct reader *r, const struct object *object)
{
	u32 type = object->flags & TYPE_MASK;

	ruby_begin_object(r, object, 0);
	if (type == TYPE_SYMBOL) {
		ruby_hold(r, member(object, SYMBOL_STRING), BY_RUNTIME);
	} else if (type == TYPE_MATCH) {
		ruby_hold(r, member(object, MATCH_STRING), BY_PROGRAM);
		ruby_hold(r, member(object, MATCH_REGEXP), BY_RUNTIME);
	} else if (type == TYPE_RATIONAL || type == TYPE_COMPLEX) {
		ruby_hold_all(r, WORDS_AT(object->address + OBJECT_BODY, 2), 0, BY_PROGRAM);
	}
}

void ruby_describe(struct reader *r, const struct object *object)
{
	static void (*const by_type[TYPE_MASK + 1])(struct reader *, const struct object *) = {
		[TYPE_OBJECT] = describe_plain,
		[TYPE_CLASS] = ruby_describe_class,
		[TYPE_MODULE] = ruby_describe_class,
		[TYPE_INCLUDED_MODULE] = ruby_describe_class,
		[TYPE_STRING] = describe_string,
		[TYPE_REGEXP] = describe_regexp,
		[TYPE_ARRAY] = describe_array,
		[TYPE_HASH] = describe_hash,
		[TYPE_STRUCT] = describe_struct,
		[TYPE_BIGNUM] = describe_bignum,
		[TYPE_FILE] = describe_file,
		[TYPE_DATA] = ruby_describe_wrapper,
		[TYPE_INTERNAL] = ruby_describe_internal,
	};

	(by_type[object->flags & TYPE_MASK] ?: describe_small)(r, object);
}
