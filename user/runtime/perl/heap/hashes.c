/* Hashes: their entries, their keys, and which of those may be shown. */
#include "runtime/perl/heap/reader.h"

enum {
	/* A blessed hash with more keys is taken for a table of data. */
	MAX_NAMED_KEYS = 256,
	MAX_CHAIN = 1 << 10,
	/* Of a hash with more keys than the first, about the second number are measured. */
	MAX_MEASURED_KEYS = 1 << 18,
	SAMPLED_KEYS = 1 << 16,
	FEW_ENTRIES = 1 << 12,
	REGION_BITS = 17,
	REGIONS = 1 << 16,
	/* The count of keys may be older than the entries. */
	SPARE_ENTRIES = 1 << 10,
};

typedef void visit_entry(void *context, struct entry entry);

/* Puts addresses roughly in order, so that a page is unpacked once for all that is in it. */
static void group_by_region(u64 *addresses, size_t count)
{
	if (count < FEW_ENTRIES)
		return;

	g_autofree u32 *starts = g_new0(u32, REGIONS + 1);
	g_autofree u64 *copy = g_memdup2(addresses, count * WORD);

	for (size_t i = 0; i < count; i++)
		starts[(copy[i] >> REGION_BITS) % REGIONS + 1]++;
	for (size_t i = 0; i < REGIONS; i++)
		starts[i + 1] += starts[i];
	for (size_t i = 0; i < count; i++)
		addresses[starts[(copy[i] >> REGION_BITS) % REGIONS]++] = copy[i];
}

/* Takes the first entry of each chain, then the second, and so on. left bounds their number. */
static void follow_chains(const struct reader *reader, u64 *links, size_t count, u64 left,
			  visit_entry *visit, void *context)
{
	for (u32 depth = 0; count && depth < MAX_CHAIN; depth++) {
		size_t going_on = 0;
		u8 entry[ENTRY_SIZE];

		group_by_region(links, count);
		for (size_t i = 0; i < count && left; i++, left--) {
			if (perl_heap_bytes(reader, links[i], entry, sizeof(entry)))
				visit(context, (struct entry){ word_at(entry, ENTRY_KEY),
							       word_at(entry, ENTRY_VALUE) });
			if (word_at(entry, ENTRY_NEXT))
				links[going_on++] = word_at(entry, ENTRY_NEXT);
		}
		count = going_on;
	}
}

/* A power of two, or 0 if it has none or is damaged. */
static u64 bucket_count(const struct reader *reader, const struct value *hash,
			const struct record *body)
{
	u64 count = word_at(body, reader->walker_at->hash_last_bucket) + 1;

	return hash->content && count <= UINT32_MAX && !(count & (count - 1)) ? count : 0;
}

static void each_entry(const struct reader *reader, const struct value *hash,
		       const struct record *body, visit_entry *visit, void *context)
{
	u64 buckets = bucket_count(reader, hash, body), part = MIN(buckets, BLOCK_WORDS);
	u64 most = MIN(word_at(body, HASH_KEYS), reader->last_value) + SPARE_ENTRIES;
	u64 block[BLOCK_WORDS];
	g_autofree u64 *many = buckets > BLOCK_WORDS ? g_new(u64, most) : NULL;
	u64 *links = many ?: block;
	size_t count = 0;

	for (u64 done = 0; done < buckets && count < most; done += part) {
		if (!perl_heap_bytes(reader, hash->content + done * WORD, block, part * WORD))
			break;
		for (u64 i = 0; i < part && count < most; i++)
			if (block[i])
				links[count++] = block[i];
	}
	follow_chains(reader, links, count, most, visit, context);
}

static void append_entry(void *list, struct entry entry)
{
	g_array_append_val(list, entry);
}

void perl_heap_list_entries(const struct reader *reader, u64 hash, GArray *entries)
{
	struct value value;
	struct record body;

	if (perl_heap_value(reader, hash, &value) && value.type == VALUE_HASH &&
	    perl_heap_bytes(reader, value.body, &body, HASH_SIZE))
		each_entry(reader, &value, &body, append_entry, entries);
}

u64 perl_heap_hash_extra(const struct reader *reader, const struct value *hash)
{
	const struct perl_offsets *at = reader->walker_at;

	if (hash->type != VALUE_HASH || !(hash->flags & HASH_HAS_EXTRA))
		return 0;
	if (at->hash_extra)
		return hash->body + at->hash_extra;
	return hash->content +
	       (perl_heap_word(reader, hash->body + at->hash_last_bucket) + 1) * WORD;
}

/* A shared key follows its entry in the table of keys, which ends in the number of its users. */
u64 perl_heap_key_share(const struct reader *reader, u64 key)
{
	u8 start[WORD + KEY_TEXT], ending[2];

	perl_heap_bytes(reader, key - WORD, start, sizeof(start));

	u64 users = MAX(word_at(start, 0), 1), length = half_at(start, WORD + KEY_LENGTH);
	u64 bytes = KEY_TEXT + length + sizeof(ending);

	if (!perl_heap_bytes(reader, key + KEY_TEXT + length, ending, sizeof(ending)) || ending[0])
		return 0;
	return ending[1] & reader->at->key_is_unshared ? bytes
						       : (ENTRY_SIZE + bytes + users / 2) / users;
}

static u32 name_of_key(struct reader *reader, u64 key)
{
	size_t slot = hash_mix(0, key) % KEY_CACHE_SLOTS;

	if (reader->key_names[slot].key == key)
		return reader->key_names[slot].name;

	g_autofree char *text = perl_heap_key_text(reader, key);
	g_autofree char *name = text && g_hash_table_contains(reader->identifiers, text)
					? g_strdup_printf("{%s}", text)
					: NULL;

	reader->key_names[slot].key = key;
	return reader->key_names[slot].name =
		       name ? heap_add_name(reader->graph, &(struct heap_name){ name }) : HEAP_NONE;
}

struct gathering {
	struct reader *reader;
	bool has_named_keys;
	/* One key in so many is measured. */
	u64 stride, seen;
};

static void gather_entry(void *context, struct entry entry)
{
	struct gathering *gathering = context;
	struct reader *reader = gathering->reader;

	reader->bytes += ENTRY_SIZE;
	if (gathering->seen++ % gathering->stride == 0)
		reader->bytes += perl_heap_key_share(reader, entry.key) * gathering->stride;
	perl_heap_refer(reader, entry.value,
			gathering->has_named_keys ? name_of_key(reader, entry.key) : HEAP_NONE,
			HOLD_OF_PROGRAM);
}

static void gather_extra(struct reader *reader, u64 address)
{
	const struct perl_heap_offsets *at = reader->at;
	struct value referrers;
	struct record extra;

	reader->bytes += at->extra_size;
	perl_heap_bytes(reader, address, &extra, at->extra_size);
	/* A lone referrer is there itself. An array of them is counted twice. */
	if (perl_heap_value(reader, word_at(&extra, EXTRA_WEAK_REFERRERS), &referrers) &&
	    referrers.type == VALUE_ARRAY) {
		perl_heap_guess(reader, referrers.address);
		perl_heap_guess(reader, referrers.address);
	}
	if (word_at(&extra, EXTRA_METHODS)) {
		reader->bytes += METHODS_SIZE;
		perl_heap_guess_all(reader, word_at(&extra, EXTRA_METHODS), METHODS_DESTROY / WORD);
	}
	if (half_at(&extra, at->extra_flags) & at->extra_is_class)
		perl_heap_guess_all(reader, address + at->class_parent,
				    (at->extra_size - at->class_parent) / WORD);
}

void perl_heap_gather_hash(struct reader *reader, const struct value *hash,
			   const struct record *body)
{
	u64 keys = MIN(word_at(body, HASH_KEYS), reader->last_value);
	struct gathering gathering = { reader,
				       hash->flags & VALUE_IS_BLESSED && keys <= MAX_NAMED_KEYS,
				       keys > MAX_MEASURED_KEYS ? keys / SAMPLED_KEYS : 1 };
	u64 extra = perl_heap_hash_extra(reader, hash);

	reader->bytes += bucket_count(reader, hash, body) * WORD;
	if (extra)
		gather_extra(reader, extra);
	/* The entries of the table of keys hold no values, and their users are charged for them. */
	if (hash->address == reader->interpreter->variables.key_table)
		return;
	each_entry(reader, hash, body, gather_entry, &gathering);
	heap_count_unfollowed(reader->graph, keys - MIN(gathering.seen, keys));
}
