/* Reading the copy of the process, and gathering what one object holds. */
#include "runtime/perl/heap/reader.h"

enum {
	MAX_TEXT_BYTES = 1024
};

bool perl_heap_bytes(const struct reader *reader, u64 address, void *buffer, size_t size)
{
	if (address && process_read(reader->target->loaded.process, address, buffer, size))
		return true;
	memset(buffer, 0, size);
	return false;
}

u64 perl_heap_word(const struct reader *reader, u64 address)
{
	return process_read_number(reader->target->loaded.process, address, sizeof(u64));
}

u64 perl_heap_words(const struct reader *reader, u64 address, u64 count, GArray *words)
{
	u64 block[BLOCK_WORDS], done = 0;

	for (u64 part; (part = MIN(count - done, BLOCK_WORDS)); done += part) {
		if (!perl_heap_bytes(reader, address + done * WORD, block, part * WORD))
			break;
		g_array_append_vals(words, block, part);
	}
	return done;
}

bool perl_heap_value(const struct reader *reader, u64 address, struct value *value)
{
	u8 head[VALUE_BYTES];

	perl_heap_bytes(reader, address, head, sizeof(head));
	*value = (struct value){ address,
				 word_at(head, VALUE_BODY),
				 word_at(head, VALUE_CONTENT),
				 half_at(head, VALUE_COUNT),
				 half_at(head, VALUE_FLAGS),
				 half_at(head, VALUE_FLAGS) & VALUE_TYPE_MASK };
	return value->count && value->type <= VALUE_OBJECT;
}

u32 perl_heap_find(const struct reader *reader, u64 address)
{
	u32 object = address ? heap_find(reader->graph, address) : HEAP_NONE;

	return object <= reader->last_value ? object : HEAP_NONE;
}

char *perl_heap_text(const struct reader *reader, u64 address, u64 length, bool is_utf8)
{
	char bytes[MAX_TEXT_BYTES];

	length = MIN(length, sizeof(bytes));
	if (!perl_heap_bytes(reader, address, bytes, length))
		return NULL;
	if (is_utf8)
		return g_utf8_make_valid(bytes, (gssize)length);

	GString *text = g_string_sized_new(length);

	for (u64 i = 0; i < length; i++)
		g_string_append_unichar(text, (u8)bytes[i]);
	return g_string_free(text, FALSE);
}

char *perl_heap_key_text(const struct reader *reader, u64 key)
{
	u32 length;
	u8 ending[2];

	if (!key || !perl_heap_bytes(reader, key + KEY_LENGTH, &length, sizeof(length)) ||
	    !perl_heap_bytes(reader, key + KEY_TEXT + length, ending, sizeof(ending)) || ending[0])
		return NULL;
	return perl_heap_text(reader, key + KEY_TEXT, length, ending[1] & KEY_IS_UTF8);
}

const char *perl_heap_path(const struct reader *reader, u64 address)
{
	char path[MAX_TEXT_BYTES + 1] = "";

	/* The page after the string may be absent. */
	for (size_t done = 0, part; done < MAX_TEXT_BYTES && strlen(path) == done; done += part) {
		part = MIN(MAX_TEXT_BYTES - done, 64 - (address + done) % 64);
		perl_heap_bytes(reader, address + done, path + done, part);
	}

	g_autofree char *valid = g_utf8_make_valid(path, -1);

	/* Each string eval has a number of its own, which would keep their like values apart. */
	return *valid && !g_str_has_prefix(valid, "(eval ")
		       ? g_string_chunk_insert_const(reader->texts, valid)
		       : NULL;
}

u32 perl_heap_mark(const struct reader *reader, const char *text, u32 parent)
{
	return heap_add_name(reader->graph,
			     &(struct heap_name){ text, .parent = parent, .is_mark = true });
}

void perl_heap_refer(struct reader *reader, u64 address, u32 name, enum heap_hold hold)
{
	struct reference reference = { perl_heap_find(reader, address), name, hold };
	struct value value;

	/* undef, true, false and the like are in no arena. */
	if (reference.object)
		g_array_append_val(reader->references, reference);
	else if (address && (!perl_heap_value(reader, address, &value) ||
			     (value.flags & VALUE_IS_IMMUTABLE) != VALUE_IS_IMMUTABLE))
		heap_count_unfollowed(reader->graph, 1);
}

void perl_heap_guess(struct reader *reader, u64 word)
{
	if (perl_heap_find(reader, word))
		perl_heap_refer(reader, word, HEAP_NONE, HOLD_OF_RUNTIME);
}

void perl_heap_guess_all(struct reader *reader, u64 address, u64 count)
{
	u64 block[BLOCK_WORDS];

	for (u64 done = 0, part; (part = MIN(count - done, BLOCK_WORDS)); done += part) {
		if (!perl_heap_bytes(reader, address + done * WORD, block, part * WORD))
			return;
		for (u64 i = 0; i < part; i++)
			perl_heap_guess(reader, block[i]);
	}
}

void perl_heap_finish(struct reader *reader, u32 object, u32 class_name, u32 count)
{
	const struct reference *references = (struct reference *)reader->references->data;

	if (object && heap_describe(reader->graph, object, class_name, reader->bytes, FATE_CYCLE)) {
		heap_set_count(reader->graph, count);
		for (guint i = 0; i < reader->references->len; i++)
			heap_refer(reader->graph, references[i].object, references[i].name,
				   references[i].hold);
	}
	reader->references->len = 0;
	reader->bytes = 0;
}
