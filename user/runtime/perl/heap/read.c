/* Reads the heap of a Perl process: every value in the arenas of each interpreter. */
#include <stdlib.h>

#include "runtime/perl/heap/reader.h"
#include "walk/perl/perl.h"

static const struct perl_heap_offsets rows[] = {
#include "runtime/perl/heap/offsets.inc"
};

static const struct perl_heap_offsets *offsets_for(const char *version)
{
	unsigned long minor = strtoul(version + strlen("5."), NULL, 10);

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		if (rows[i].minor == minor)
			return &rows[i];
	return NULL;
}

static struct reader *reader_new(const struct heap_target *target, struct heap_graph *graph)
{
	struct reader *reader = g_new0(struct reader, 1);

	reader->target = target;
	reader->at = offsets_for(target->image->version);
	reader->walker_at = perl_at(target->walk);
	reader->graph = graph;
	reader->interpreters = g_array_new(FALSE, FALSE, sizeof(struct interpreter));
	reader->subs = g_array_new(FALSE, FALSE, WORD);
	reader->references = g_array_new(FALSE, FALSE, sizeof(struct reference));
	reader->library_folders =
		g_regex_new(target->image->runtime->library_folders, G_REGEX_RAW, 0, NULL);
	reader->texts = g_string_chunk_new(1 << 16);
	reader->packages = g_hash_table_new_full(NULL, NULL, NULL, perl_heap_free_package);
	reader->pad_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	reader->listed = g_hash_table_new(NULL, NULL);
	reader->identifiers = g_hash_table_new(g_str_hash, g_str_equal);
	return reader;
}

static void reader_free(struct reader *reader)
{
	g_array_unref(reader->interpreters);
	g_array_unref(reader->subs);
	g_array_unref(reader->references);
	g_regex_unref(reader->library_folders);
	g_string_chunk_free(reader->texts);
	g_hash_table_unref(reader->packages);
	g_hash_table_unref(reader->pad_names);
	g_hash_table_unref(reader->listed);
	g_hash_table_unref(reader->identifiers);
	g_free(reader);
}

typedef struct reader Reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

/* Code comes first: it tells which arrays are pads, and which keys are names. */
static void read_code(struct reader *reader)
{
	const struct interpreter *interpreter = reader->interpreter;

	perl_heap_add_own_roots(reader);
	perl_heap_add_package_roots(reader);
	for (guint i = 0; i < interpreter->sub_count; i++) {
		struct value sub;

		if (perl_heap_value(reader,
				    g_array_index(reader->subs, u64, interpreter->first_sub + i),
				    &sub))
			perl_heap_describe_pads(reader, &sub);
	}
}

static void read_values(struct reader *reader)
{
	struct value value;

	for (u32 object = reader->interpreter->first; object <= reader->interpreter->last; object++)
		if (perl_heap_value(reader, heap_address(reader->graph, object), &value))
			perl_heap_describe(reader, object, &value);
}

static void for_each_interpreter(struct reader *reader, void (*step)(struct reader *reader))
{
	for (guint i = 0; i < reader->interpreters->len; i++) {
		reader->interpreter = &g_array_index(reader->interpreters, struct interpreter, i);
		step(reader);
	}
}

static bool read_heap(const struct heap_target *target, struct heap_graph *graph, GError **error)
{
	g_autoptr(Reader) reader = reader_new(target, graph);

	if (!reader->at)
		return failed(error, "the layout of the heap of Perl %s is not known",
			      target->image->version);
	perl_heap_name_types(reader);
	if (!perl_heap_find_interpreters(reader, error))
		return false;
	for_each_interpreter(reader, read_code);
	for_each_interpreter(reader, read_values);
	return true;
}

const struct runtime_heap perl_heap = { .read = read_heap };
