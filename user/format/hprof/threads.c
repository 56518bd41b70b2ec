/*
 * Threads and their frames, as roots. A thread's name is an ordinary string, which may pass before
 * the thread does, so the place of each short text is kept until the end, or if the input cannot be
 * read again, its start.
 */
#include <string.h>

#include "format/hprof/dump.h"
#include "format/hprof/java_names.h"

enum {
	/* A longer array is taken for no name. */
	MAX_TEXT_BYTES = 1 << 10,
	BLOCK_BYTES = 1 << 20,
	/* Roughly, in a hash table. */
	ENTRY_BYTES = 64,
};

struct frame_record {
	const struct class *class;
	const char *method;
};

struct thread_record {
	u32 object, trace, name;
};

struct local {
	u32 object, thread_serial, depth;
};

struct string {
	u32 object;
	u32 value : 31;
	u32 is_wide : 1;
};

/* Its bytes follow it, or in a block their u64 position if the stream can rewind. */
struct __attribute__((packed)) text {
	u32 array : 30;
	u32 is_chars : 1;
	u32 is_cut : 1;
	u8 size;
};

struct threads {
	/* By id, a struct frame_record. By trace_key, a GArray of such ids. By serial, a
	 * struct thread_record. */
	GHashTable *frames, *traces, *by_serial;
	/* By a thread's object, that of its name. */
	GHashTable *name_objects;
	GArray *locals, *strings;
	/* Of GByteArray, which hold struct text. */
	GPtrArray *blocks;
};

struct threads *threads_new(void)
{
	struct threads threads = {
		id_table_new(g_free),
		id_table_new((GDestroyNotify)g_array_unref),
		id_table_new(g_free),
		id_table_new(NULL),
		g_array_new(FALSE, FALSE, sizeof(struct local)),
		g_array_new(FALSE, FALSE, sizeof(struct string)),
		g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref),
	};

	return g_memdup2(&threads, sizeof(threads));
}

void threads_free(struct threads *threads)
{
	g_hash_table_unref(threads->frames);
	g_hash_table_unref(threads->traces);
	g_hash_table_unref(threads->by_serial);
	g_hash_table_unref(threads->name_objects);
	g_array_unref(threads->locals);
	g_array_unref(threads->strings);
	g_ptr_array_unref(threads->blocks);
	g_free(threads);
}

static void *find(GHashTable *table, u64 key)
{
	return g_hash_table_lookup(table, GSIZE_TO_POINTER(key));
}

void read_frame(struct dump *dump)
{
	u64 id = stream_id(&dump->stream);
	struct frame_record frame = { .method = dump_symbol(dump, stream_id(&dump->stream)) };

	/* Its signature and its source file. */
	stream_skip(&dump->stream, 2 * dump->stream.id_bytes);
	frame.class = find(dump->class_by_serial, stream_u32(&dump->stream));
	g_hash_table_insert(dump->threads->frames, GSIZE_TO_POINTER(id),
			    g_memdup2(&frame, sizeof(frame)));
	dump_take_memory(dump, ENTRY_BYTES);
}

/* The old hprof agent gives a thread the trace that made it, which is then not found. */
static u64 trace_key(u32 trace, u32 thread_serial)
{
	return (u64)trace << 32 | thread_serial;
}

void read_trace(struct dump *dump)
{
	struct stream *stream = &dump->stream;
	u32 serial = stream_u32(stream);
	u64 key = trace_key(serial, stream_u32(stream));
	GArray *frames = g_array_new(FALSE, FALSE, sizeof(u64));

	for (u64 left = stream_u32(stream); left && stream_expect(stream, left * stream->id_bytes);
	     left--) {
		g_array_append_vals(frames, &(u64){ stream_id(stream) }, 1);
		dump_take_memory(dump, sizeof(u64));
	}
	g_hash_table_insert(dump->threads->traces, GSIZE_TO_POINTER(key), frames);
	dump_take_memory(dump, 2 * ENTRY_BYTES);
}

void note_thread(struct dump *dump, u32 object, u32 serial, u32 trace)
{
	g_hash_table_insert(
		dump->threads->by_serial, GSIZE_TO_POINTER(serial),
		g_memdup2(&(struct thread_record){ object, trace }, sizeof(struct thread_record)));
}

void note_local(struct dump *dump, u32 object, u32 thread_serial, u32 depth)
{
	g_array_append_vals(dump->threads->locals, &(struct local){ object, thread_serial, depth },
			    1);
}

void note_thread_name(struct dump *dump, u32 thread, u32 name)
{
	g_hash_table_insert(dump->threads->name_objects, GSIZE_TO_POINTER(thread),
			    GUINT_TO_POINTER(name));
}

void note_string(struct dump *dump, u32 string, u32 value, bool is_wide)
{
	g_array_append_vals(dump->threads->strings, &(struct string){ string, value, is_wide }, 1);
}

static size_t bytes_after(const struct stream *stream, const struct text *text)
{
	return stream->can_rewind ? sizeof(u64) : text->size;
}

void read_text(struct dump *dump, u32 array, u32 type, u64 size)
{
	if (!size || size > MAX_TEXT_BYTES) {
		stream_skip(&dump->stream, size);
		return;
	}

	u64 position = dump->stream.position;
	const u8 *bytes = stream_take(&dump->stream, size);
	struct text text = { array, type == TYPE_CHAR, size > HPROF_THREAD_NAME_BYTES,
			     MIN(size, HPROF_THREAD_NAME_BYTES) };
	GPtrArray *blocks = dump->threads->blocks;
	GByteArray *block = blocks->len ? blocks->pdata[blocks->len - 1] : NULL;

	if (!bytes[0] && !bytes[size > 1])
		return;
	if (!block || block->len + sizeof(text) + HPROF_THREAD_NAME_BYTES >= BLOCK_BYTES) {
		block = g_byte_array_sized_new(BLOCK_BYTES - 1);
		g_ptr_array_add(blocks, block);
		dump_take_memory(dump, BLOCK_BYTES);
	}
	g_byte_array_append(block, (const u8 *)&text, sizeof(text));
	g_byte_array_append(block, dump->stream.can_rewind ? (const u8 *)&position : bytes,
			    bytes_after(&dump->stream, &text));
}

/* A String's bytes are Latin-1, or UTF-16 in the JVM's order, which is taken to be little-endian.
 */
static char *decode(const struct text *text, bool is_wide)
{
	const u8 *bytes = (const u8 *)(text + 1);
	gunichar2 units[HPROF_THREAD_NAME_BYTES + 1] = { 0 };
	u32 step = text->is_chars || is_wide ? sizeof(*units) : 1;

	for (u32 i = 0; i < text->size / step; i++, bytes += step)
		units[i] = step == 1        ? *bytes
			   : text->is_chars ? number_at(bytes, step)
					    : GUINT16_SWAP_LE_BE(number_at(bytes, step));

	/* Asking how much was read lets it end in half a pair. */
	g_autofree char *name = g_utf16_to_utf8(units, -1, &(glong){ 0 }, NULL, NULL);

	return name ? g_strconcat(name, text->is_cut ? "…" : "", NULL) : NULL;
}

/*
 * The set of objects that may hold the text of a name: up to Java 7 that is an array itself. Names
 * that are strings are added to `strings`.
 */
static GHashTable *find_name_arrays(const struct threads *threads, GHashTable *strings)
{
	GHashTable *arrays = id_table_new(g_free);
	GHashTableIter each;
	gpointer name;

	g_hash_table_iter_init(&each, threads->name_objects);
	while (g_hash_table_iter_next(&each, NULL, &name))
		g_hash_table_insert(arrays, name, NULL);
	for (guint i = 0; i < threads->strings->len; i++) {
		struct string *string = &g_array_index(threads->strings, struct string, i);

		if (!g_hash_table_contains(arrays, GSIZE_TO_POINTER(string->object)))
			continue;
		g_hash_table_insert(strings, GSIZE_TO_POINTER(string->object), string);
		g_hash_table_insert(arrays, GSIZE_TO_POINTER((u32)string->value), NULL);
	}
	return arrays;
}

/* With its bytes. They are asked for in the order of the stream. */
static struct text *copy_text(struct stream *stream, const struct text *text)
{
	struct text *copy = g_malloc(sizeof(*text) + text->size);
	const void *bytes = text + 1;
	u64 position;

	if (stream->can_rewind) {
		memcpy(&position, bytes, sizeof(position));
		stream_skip(stream, position - stream->position);
		bytes = stream_take(stream, text->size);
	}
	*copy = *text;
	memcpy(copy + 1, bytes, text->size);
	return copy;
}

/* Gives each of those arrays its struct text. */
static void find_texts(const struct threads *threads, struct stream *stream, GHashTable *arrays)
{
	if (stream->can_rewind)
		stream_rewind(stream);
	for (guint i = 0; i < threads->blocks->len; i++) {
		const GByteArray *block = threads->blocks->pdata[i];

		for (guint at = 0; at < block->len;) {
			struct text *text = (struct text *)(block->data + at);
			gpointer array = GSIZE_TO_POINTER((u32)text->array);

			if (g_hash_table_contains(arrays, array))
				g_hash_table_insert(arrays, array, copy_text(stream, text));
			at += sizeof(*text) + bytes_after(stream, text);
		}
	}
}

static void add_threads(struct dump *dump)
{
	const struct threads *threads = dump->threads;
	g_autoptr(GHashTable) strings = id_table_new(NULL);
	g_autoptr(GHashTable) texts = find_name_arrays(threads, strings);
	GHashTableIter each;
	struct thread_record *thread;

	find_texts(threads, &dump->stream, texts);
	g_hash_table_iter_init(&each, threads->by_serial);
	while (g_hash_table_iter_next(&each, NULL, (gpointer *)&thread)) {
		u32 object = GPOINTER_TO_UINT(find(threads->name_objects, thread->object));
		const struct string *string = find(strings, object);
		const struct text *text = find(texts, string ? string->value : object);
		g_autofree char *name = text ? decode(text, string && string->is_wide) : NULL;
		g_autofree char *mark = name ? g_strdup_printf("[thread %s]", name) : NULL;

		thread->name = dump_mark(dump, mark ?: "[unnamed thread]");
		heap_add_root(dump->graph, thread->object, thread->name, HOLD_OF_PROGRAM);
	}
}

/* A dump has no names of variables, so a local goes by its method's. */
static u32 name_of_local(struct dump *dump, const struct local *local)
{
	const struct threads *threads = dump->threads;
	const struct thread_record *thread = find(threads->by_serial, local->thread_serial);

	if (!thread)
		return dump_mark(dump, "[unnamed thread]");

	const GArray *trace = find(threads->traces, trace_key(thread->trace, local->thread_serial));
	const struct frame_record *frame =
		trace && local->depth < trace->len
			? find(threads->frames, g_array_index(trace, u64, local->depth))
			: NULL;

	if (!frame || !frame->class)
		return thread->name;

	g_autofree char *method = java_text_to_utf8(frame->method);
	g_autofree char *text = g_strconcat(frame->class->text, ".", method, NULL);

	return heap_add_name(dump->graph, &(struct heap_name){ text, .parent = thread->name });
}

void threads_finish(struct dump *dump)
{
	const GArray *locals = dump->threads->locals;

	add_threads(dump);
	for (guint i = 0; i < locals->len; i++) {
		const struct local *local = &g_array_index(locals, struct local, i);

		heap_add_root(dump->graph, local->object, name_of_local(dump, local),
			      HOLD_OF_STACK);
	}
}
