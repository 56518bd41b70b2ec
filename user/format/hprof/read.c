/* The header and the outer records of a dump, and the profile that is made of it. */
#include <string.h>

#include "format/hprof/dump.h"
#include "heap/holders.h"

#define LANGUAGE "java"

enum tag {
	TAG_UTF8 = 0x01,
	TAG_LOAD_CLASS,
	TAG_FRAME = 0x04,
	TAG_TRACE,
	TAG_HEAP_DUMP = 0x0c,
	TAG_CONTROL_SETTINGS = 0x0e,
	TAG_HEAP_DUMP_SEGMENT = 0x1c,
	TAG_HEAP_DUMP_END = 0x2c,
};

enum progress {
	BEFORE_HEAP,
	IN_HEAP,
	AFTER_HEAP,
	IN_LATER_HEAP,
};

enum {
	/* The graph keeps no more of a name. */
	MAX_SYMBOL_BYTES = 1 << 10,
	SYMBOL_BYTES = 32,
	BYTES_BETWEEN_CHECKS = 1 << 20,
	/* What the JVM holds in ways that no dump shows is less than both. */
	NOTABLE_UNHELD_BYTES = 1 << 20,
	NOTABLE_UNHELD_PERCENT = 10,
};

static guint hash_id(gconstpointer id)
{
	return hash_mix(0, GPOINTER_TO_SIZE(id));
}

GHashTable *id_table_new(GDestroyNotify free_value)
{
	return g_hash_table_new_full(hash_id, NULL, NULL, free_value);
}

void dump_take_memory(struct dump *dump, u64 bytes)
{
	dump->unchecked_bytes += bytes;
	if (dump->unchecked_bytes < BYTES_BETWEEN_CHECKS)
		return;
	if (!dump->stream.error && heap_graph_check(dump->graph, &dump->stream.error))
		input_may_take(dump->input, dump->unchecked_bytes, &dump->stream.error);
	dump->unchecked_bytes = 0;
}

void dump_count_other_record(struct dump *dump)
{
	if (++dump->other_records > HPROF_MAX_OTHER_RECORDS)
		stream_fail(&dump->stream,
			    "it has more than the limit of %d records that are no new object",
			    HPROF_MAX_OTHER_RECORDS);
}

const char *dump_symbol(const struct dump *dump, u64 id)
{
	return g_hash_table_lookup(dump->symbols, GSIZE_TO_POINTER(id)) ?: "?";
}

u32 dump_mark(struct dump *dump, const char *text)
{
	return heap_add_name(dump->graph, &(struct heap_name){ text, .is_mark = true });
}

static void read_symbol(struct dump *dump)
{
	struct stream *stream = &dump->stream;
	u64 id = stream_id(stream);
	size_t size = MIN(stream->record_end - stream->position, MAX_SYMBOL_BYTES);
	const char *text = (const char *)stream_take(stream, size);

	g_hash_table_insert(dump->symbols, GSIZE_TO_POINTER(id),
			    g_string_chunk_insert_len(dump->symbol_texts, text, (gssize)size));
	dump_take_memory(dump, SYMBOL_BYTES + size);
}

/* HPROF's text has a comma where its binary form has a NUL. */
bool starts_as_hprof(const char *start, int size)
{
	int length = sizeof(HPROF_START) - 1;

	return size >= length && memcmp(start, HPROF_START, length) == 0 &&
	       (size <= length + 1 || !start[length + 1]);
}

static int64_t read_header(struct stream *stream)
{
	const u8 *start = stream_take(stream, strlen(HPROF_START));
	bool is_hprof = !memcmp(start, HPROF_START, strlen(HPROF_START));
	const u8 *version = stream_take(stream, sizeof("1"));

	if (!is_hprof || version[0] < '1' || version[0] > '3' || version[1])
		stream_fail(stream, "only the versions 1.0.1 to 1.0.3 of HPROF are read");
	stream->id_bytes = stream_u32(stream);
	if (stream->id_bytes != sizeof(u32) && stream->id_bytes != sizeof(u64))
		stream_fail(stream, "it is damaged: its ids have %u bytes, not 4 or 8",
			    stream->id_bytes);

	u64 ms = stream_number(stream, sizeof(u64));

	return ms < INT64_MAX / 2000000 ? (int64_t)ms * 1000000 : 0;
}

static enum progress read_body(struct dump *dump, enum tag tag, enum progress progress)
{
	bool is_heap = tag == TAG_HEAP_DUMP || tag == TAG_HEAP_DUMP_SEGMENT;

	if (progress >= AFTER_HEAP)
		return is_heap ? IN_LATER_HEAP : progress;
	if (tag == TAG_UTF8)
		read_symbol(dump);
	else if (tag == TAG_LOAD_CLASS)
		read_class_name(dump);
	else if (tag == TAG_FRAME)
		read_frame(dump);
	else if (tag == TAG_TRACE)
		read_trace(dump);
	else if (is_heap)
		read_heap_records(dump);
	if (tag == TAG_HEAP_DUMP || (tag == TAG_HEAP_DUMP_END && progress == IN_HEAP))
		return AFTER_HEAP;
	return is_heap ? IN_HEAP : progress;
}

static enum progress read_records(struct dump *dump)
{
	struct stream *stream = &dump->stream;
	enum progress progress = BEFORE_HEAP;

	while (!stream_has_ended(stream)) {
		enum tag tag = stream_number(stream, sizeof(u8));

		if (!tag || (tag > TAG_CONTROL_SETTINGS && tag != TAG_HEAP_DUMP_SEGMENT &&
			     tag != TAG_HEAP_DUMP_END))
			stream_fail(stream, "it is damaged: no record has the tag 0x%02x", tag);
		/* Its time. */
		stream_skip(stream, sizeof(u32));

		u64 size = stream_u32(stream);

		stream->record_end = stream->position + size;
		dump_count_other_record(dump);
		progress = read_body(dump, tag, progress);
		stream_skip(stream, stream->record_end - stream->position);
		stream->record_end = UINT64_MAX;
	}
	return progress;
}

static bool read_dump(struct dump *dump, GError **error)
{
	enum progress progress = read_records(dump);

	if (progress == BEFORE_HEAP)
		stream_fail(
			&dump->stream,
			"it ends before any heap: it is cut short, or holds only other profiles");
	if (progress == IN_HEAP)
		stream_fail(&dump->stream, "it is cut short");
	if (progress == IN_LATER_HEAP)
		g_ptr_array_add(dump->input->warnings,
				g_strdup("it holds several heaps, of which the first was read"));
	describe_early_instances(dump);
	if (!dump->stream.error) {
		classes_finish(dump);
		threads_finish(dump);
	}
	if (!dump->stream.error)
		return heap_graph_check(dump->graph, error);
	g_propagate_error(error, g_steal_pointer(&dump->stream.error));
	return false;
}

bool hprof_read_graph(struct input *input, struct heap_graph *graph, int64_t *taken_ns,
		      GError **error)
{
	struct dump dump = { input,
			     stream_new(input->file),
			     graph,
			     .symbols = id_table_new(NULL),
			     .symbol_texts = g_string_chunk_new(1 << 16),
			     .early = g_byte_array_new(),
			     .threads = threads_new() };

	classes_begin(&dump);
	*taken_ns = read_header(&dump.stream);

	bool was_read = read_dump(&dump, error);

	threads_free(dump.threads);
	classes_clear(&dump);
	g_byte_array_unref(dump.early);
	g_string_chunk_free(dump.symbol_texts);
	g_hash_table_unref(dump.symbols);
	stream_clear(&dump.stream);
	return was_read;
}

/* A dump does not say whether a collection came before it. */
static void warn_of_garbage(const struct profile *profile, GPtrArray *warnings)
{
	double unheld = 0, total = (double)profile->totals[HEAP_BYTES];

	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		u32 root = profile_stack(profile, sample->stack)->frames[0];

		if (is_unheld_mark(profile_frame(profile, root)->name))
			unheld += (double)sample->values[HEAP_BYTES];
	}
	if (unheld > NOTABLE_UNHELD_BYTES && 100 * unheld > NOTABLE_UNHELD_PERCENT * total)
		g_ptr_array_add(warnings,
				g_strdup_printf("%.0f%% of the heap is under " HOLDER_UNKNOWN
						", and is probably garbage: 'jcmd PID "
						"GC.heap_dump' collects that first",
						100 * unheld / total));
}

struct profile *read_hprof(struct input *input, GError **error)
{
	g_autoptr(HeapGraph) graph = heap_graph_new();
	g_autoptr(Profile) profile = heap_profile_new();
	struct heap_origin origin = { { .process_name = LANGUAGE, .name = LANGUAGE }, LANGUAGE };

	if (!hprof_read_graph(input, graph, &profile->start_ns, error) ||
	    !heap_to_profile(graph, &origin, profile, error))
		return NULL;
	warn_of_garbage(profile, input->warnings);
	return g_steal_pointer(&profile);
}
