/* Dicts, and the variables of instances. */
#include "runtime/python/heap/reader.h"

enum {
	KEYS_HEADER_BYTES = 40,
	/* An entry ends in its key and value. Unless all keys are strings, a hash is first. */
	ENTRY_WORDS = 3,
	STRING_ENTRY_WORDS = 2,
	MAX_SIZE_BITS = 40,
	/* From 3.11, a class shares at most 30. */
	MAX_SHARED_KEYS = 64,
	/* Of an OrderedDict's list. */
	NODE_BYTES = 4 * WORD,
	/* 3.12: a pointer to an instance's values is this much less, unlike one to a dict. */
	VALUES_TAG = 1,
};

/* A PyDictKeysObject. Its size is that of its hash table, and its room is for entries. */
struct keys {
	u64 table, count, usable, size, room, bytes;
	u32 entry_words;
};

struct shared_keys {
	u32 count, room;
	u32 names[MAX_SHARED_KEYS];
};

static u64 header_word(const u8 *header, u32 offset)
{
	u64 word;

	memcpy(&word, header + offset, WORD);
	return word;
}

/* They are empty if they make no sense. */
static struct keys read_keys(struct reader *reader, u64 address)
{
	const struct python_heap_offsets *at = &reader->at;
	const struct keys none = { .entry_words = ENTRY_WORDS };
	struct keys keys = none;
	u8 header[KEYS_HEADER_BYTES];
	u64 index_bytes;

	if (!address || !process_read(reader->process, address, header, at->keys_indices))
		return none;
	if (at->keys_kind) {
		keys.size = 1ULL << MIN(header[at->keys_size], MAX_SIZE_BITS);
		index_bytes = 1ULL << MIN(header[at->keys_index_bits], MAX_SIZE_BITS);
		keys.entry_words = header[at->keys_kind] ? STRING_ENTRY_WORDS : ENTRY_WORDS;
	} else {
		keys.size = MIN(header_word(header, at->keys_size), 1ULL << MAX_SIZE_BITS);
		index_bytes = keys.size * (keys.size <= UINT8_MAX    ? 1
					   : keys.size <= UINT16_MAX ? 2
					   : keys.size <= UINT32_MAX ? 4
								     : WORD);
	}
	keys.table = address + at->keys_indices + index_bytes;
	keys.count = header_word(header, at->keys_count);
	keys.usable = header_word(header, at->keys_usable);
	keys.room = keys.size * 2 / 3;
	keys.bytes = py_extent(reader, address, 1,
			       keys.table - address + keys.room * keys.entry_words * WORD);
	return keys.bytes && keys.count <= keys.room && keys.usable <= keys.room ? keys : none;
}

/* From 3.13, values begin with how many they have room for. */
static u64 room_of_values(struct reader *reader, u64 values, const struct keys *keys)
{
	return reader->at.values_items ? py_read(reader, values, 1)
	       : reader->at.keys_kind  ? keys->count + keys->usable
				       : keys->room;
}

/* From 3.11, they also have a byte for each, which keeps their order. */
static u64 bytes_of_values(const struct reader *reader, u64 room)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 order = at->values_items ? room : at->keys_kind ? room + 2 : 0;

	return at->values_items + (room + (order + WORD - 1) / WORD) * WORD;
}

/* values is 0 unless they are apart from the keys. */
static void begin(struct entries *entries, struct reader *reader, u64 address, u64 values)
{
	struct keys keys = read_keys(reader, address);

	entries->reader = reader;
	entries->table = keys.table;
	entries->values = values ? values + reader->at.values_items : 0;
	entries->count =
		values ? MIN(keys.count, room_of_values(reader, values, &keys)) : keys.count;
	entries->entry_words = keys.entry_words;
	entries->next = 0;
	entries->at = BLOCK_WORDS;
}

void py_entries_begin(struct entries *entries, struct reader *reader, u64 dict)
{
	if (py_is(reader, dict, TYPE_OF_DICTS))
		begin(entries, reader, py_word(reader, dict + reader->at.dict_keys),
		      py_word(reader, dict + reader->at.dict_values));
	else
		begin(entries, reader, 0, 0);
}

static bool step(struct entries *entries)
{
	u64 words = entries->entry_words, left = entries->count - entries->next;

	if (!left)
		return false;
	if (entries->at == BLOCK_WORDS) {
		if (!process_read(entries->reader->process,
				  entries->table + entries->next * words * WORD, entries->block,
				  MIN(left * words, BLOCK_WORDS) * WORD))
			return false;
		entries->at = 0;
	}
	entries->at += words;
	entries->key = entries->block[entries->at - 2];
	entries->value = entries->values
				 ? py_word(entries->reader, entries->values + entries->next * WORD)
				 : entries->block[entries->at - 1];
	entries->next++;
	return true;
}

bool py_entries_next(struct entries *entries)
{
	while (step(entries))
		if (entries->key && entries->value)
			return true;
	return false;
}

static u64 find(struct entries *entries, const char *key)
{
	while (py_entries_next(entries)) {
		g_autofree char *text = py_text(entries->reader, entries->key);

		if (!g_strcmp0(text, key))
			return entries->value;
	}
	return 0;
}

u64 py_lookup(struct reader *reader, u64 dict, const char *key)
{
	struct entries entries;

	py_entries_begin(&entries, reader, dict);
	return find(&entries, key);
}

u64 py_measure_keys(struct reader *reader, u64 keys)
{
	return range_contains(&reader->image, keys) ? 0 : read_keys(reader, keys).bytes;
}

void py_follow_keys(struct reader *reader, u64 keys)
{
	struct entries entries;

	for (begin(&entries, reader, keys, 0); step(&entries);)
		py_refer(reader, entries.key, HEAP_NONE);
}

/* From 3.13, an instance's dict may be only a view of the values in the instance. */
static bool are_embedded(struct reader *reader, u64 values)
{
	return values && reader->at.values_embedded &&
	       py_read(reader, values + reader->at.values_embedded, 1);
}

/* Keys that are apart from their values are the class's. */
u64 py_measure_dict(struct reader *reader, const struct object *object)
{
	u64 address = py_field(reader, object, reader->at.dict_keys);
	u64 values = py_field(reader, object, reader->at.dict_values);

	if (!values || range_contains(&reader->image, values))
		return py_measure_keys(reader, address);
	if (are_embedded(reader, values))
		return 0;

	struct keys keys = read_keys(reader, address);

	return bytes_of_values(reader, room_of_values(reader, values, &keys));
}

void py_follow_dict(struct reader *reader, const struct object *object)
{
	u64 values = py_field(reader, object, reader->at.dict_values), followed = 0;
	struct entries entries;

	if (are_embedded(reader, values))
		return;
	begin(&entries, reader, py_field(reader, object, reader->at.dict_keys), values);
	for (; py_entries_next(&entries); followed++) {
		if (!values)
			py_refer(reader, entries.key, HEAP_NONE);
		py_refer(reader, entries.value,
			 object->is_namespace ? py_attribute_name(reader, entries.key) : HEAP_NONE);
	}
	if (followed != py_field(reader, object, reader->at.dict_used))
		heap_count_unfollowed(reader->graph, 1);
}

/* It has a node for each key, and a table of those as long as the dict's. */
u64 py_measure_ordered_dict(struct reader *reader, const struct object *object)
{
	struct keys keys = read_keys(reader, py_field(reader, object, reader->at.dict_keys));
	u64 used = py_field(reader, object, reader->at.dict_used);

	return py_measure_dict(reader, object) +
	       (used ? MIN(used, keys.count) * NODE_BYTES + keys.size * WORD : 0);
}

void py_follow_ordered_dict(struct reader *reader, const struct object *object)
{
	py_follow_dict(reader, object);
	/* Each node counts as a reference to its key. */
	py_follow_keys(reader, py_field(reader, object, reader->at.dict_keys));
}

static const struct shared_keys *shared_keys_of(struct reader *reader, const struct shape *shape)
{
	struct shared_keys *shared =
		g_hash_table_lookup(reader->shared_keys, ADDRESS_KEY(shape->shared_keys));

	if (shared)
		return shared;

	struct keys keys = read_keys(reader, shape->shared_keys);
	struct entries entries;

	shared = g_new0(struct shared_keys, 1);
	shared->room = MIN(keys.count + keys.usable, MAX_SHARED_KEYS);
	begin(&entries, reader, shape->shared_keys, 0);
	while (shared->count < MAX_SHARED_KEYS && step(&entries))
		shared->names[shared->count++] = py_attribute_name(reader, entries.key);
	g_hash_table_insert(reader->shared_keys, ADDRESS_KEY(shape->shared_keys), shared);
	return shared;
}

static struct attributes find_managed(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	struct attributes found = { py_word(reader, object->address - at->managed_dict) };

	if (at->managed_values)
		found.values = py_word(reader, object->address - at->managed_values);
	else if (!at->values_items && found.dict & VALUES_TAG)
		found = (struct attributes){ .values = found.dict + VALUES_TAG };
	else if (at->values_items && object->shape->flags & TYPE_HAS_INLINE_VALUES)
		found.values = object->address + object->shape->basic_size;
	if (!found.values)
		return found;

	const struct shared_keys *shared = shared_keys_of(reader, object->shape);
	u64 room = at->values_items ? py_read(reader, found.values, 1) : shared->room;

	found.bytes = bytes_of_values(reader, room);
	found.count = MIN(shared->count, room);
	if (at->values_valid && !py_read(reader, found.values + at->values_valid, 1))
		found.values = found.count = 0;
	return found;
}

struct attributes py_find_attributes(struct reader *reader, const struct object *object)
{
	const struct shape *shape = object->shape;
	u64 offset = shape->dict_offset;

	if (reader->at.managed_dict && shape->flags & TYPE_HAS_MANAGED_DICT)
		return find_managed(reader, object);
	/* A negative one counts from the end of the items. */
	if (shape->dict_offset < 0)
		offset += (shape->basic_size + object->length * shape->item_size + WORD - 1) /
			  WORD * WORD;
	return (struct attributes){ offset ? py_field(reader, object, offset) : 0 };
}

void py_follow_attributes(struct reader *reader, const struct object *object,
			  const struct attributes *attributes)
{
	u64 values[MAX_SHARED_KEYS];

	if (attributes->dict) {
		py_mark(reader, attributes->dict, IS_NAMESPACE);
		py_refer(reader, attributes->dict, HEAP_NONE);
	}
	if (!attributes->count)
		return;
	if (!process_read(reader->process, attributes->values + reader->at.values_items, values,
			  attributes->count * WORD)) {
		heap_count_unfollowed(reader->graph, attributes->count);
		return;
	}

	const struct shared_keys *shared = shared_keys_of(reader, object->shape);

	for (u64 i = 0; i < attributes->count; i++)
		py_refer(reader, values[i], shared->names[i]);
}

u64 py_attribute(struct reader *reader, u64 instance, const char *name)
{
	struct object object;
	struct entries entries;

	if (!py_load(reader, instance, &object))
		return 0;

	struct attributes attributes = py_find_attributes(reader, &object);

	if (!attributes.values)
		return py_lookup(reader, attributes.dict, name);
	begin(&entries, reader, object.shape->shared_keys, attributes.values);
	return find(&entries, name);
}
