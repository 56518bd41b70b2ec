/* Reads CPython's heap: the containers that the collector knows, the roots, and all they reach. */
#include "runtime/python/heap/reader.h"
#include "runtime/python/python.h"
#include "walk/python/python.h"

enum {
	MAX_INTERPRETERS = 1024,
	/* Of the interpreter's variables, in one segment of its file. */
	MAX_STATIC_BYTES = 64 << 20,
};

GArray *py_list_interpreters(struct walk *w)
{
	GArray *interpreters = g_array_new(FALSE, FALSE, WORD);

	for (u64 next = python_newest_interpreter(w); next && interpreters->len < MAX_INTERPRETERS;
	     next = read_u64(w, next + python_at(w)->interpreter_next))
		g_array_prepend_val(interpreters, next);
	return interpreters;
}

/*
 * No collection moves objects, and the reader mends the few links that a young one changes. So the
 * number follows only those of the oldest generation, or a busy program would never have a copy.
 */
static u64 read_epoch(const struct heap_target *target)
{
	struct walk *w = target->walk;
	g_autoptr(GArray) interpreters = py_list_interpreters(w);
	struct python_heap_offsets at;
	u64 epoch = 0;

	if (!python_heap_offsets(target, &at, NULL))
		return 1;
	for (guint i = 0; i < interpreters->len; i++) {
		u64 gc = g_array_index(interpreters, u64, i) + at.interpreter_gc;
		u64 statistics = at.gc_statistics ? read_u64(w, gc + at.gc_statistics) : gc;

		if (read_u32(w, gc + at.interpreter_collecting))
			return 0;
		for (u32 offset = 0; offset < at.gc_oldest_bytes; offset += WORD)
			epoch = hash_mix(epoch, read_u64(w, statistics + at.gc_oldest + offset));
	}
	return epoch ?: 1;
}

static struct address_range range_of(const struct loaded_file *loaded, guint index)
{
	const GElf_Phdr *segment = &g_array_index(elf_file_segments(loaded->elf), GElf_Phdr, index);
	u64 start = loaded->bias + segment->p_vaddr;

	return (struct address_range){ start, start + segment->p_memsz };
}

struct reader py_reader_new(const struct heap_target *target, struct heap_graph *graph)
{
	const struct loaded_file *loaded = &target->loaded;
	struct walk *w = target->walk;
	struct reader reader = {
		loaded->process,
		graph,
		.walker = python_layout(w),
		.image = { range_of(loaded, 0).start,
			   range_of(loaded, elf_file_segments(loaded->elf)->len - 1).end },
		.type_of_types = read_u64(w, global_address(w, &python_layout(w)->code_type) +
						     python_at(w)->object_type),
		.marks = g_byte_array_new(),
		.shapes = g_hash_table_new_full(NULL, NULL, NULL, py_shape_free),
		.codes = g_hash_table_new_full(NULL, NULL, NULL, py_code_free),
		.shared_keys = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.code_names = g_hash_table_new(NULL, NULL),
		.searched_code = g_hash_table_new(NULL, NULL),
		.module_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};

	reader.names_mark = py_mark_name(&reader, "[interned names]");
	reader.types_mark = py_mark_name(&reader, "[built-in types]");
	return reader;
}

void py_reader_clear(struct reader *reader)
{
	g_byte_array_unref(reader->marks);
	g_hash_table_unref(reader->shapes);
	g_hash_table_unref(reader->codes);
	g_hash_table_unref(reader->shared_keys);
	g_hash_table_unref(reader->code_names);
	g_hash_table_unref(reader->searched_code);
	g_hash_table_unref(reader->module_files);
}

u64 py_modules(struct reader *reader, u64 interpreter)
{
	return py_word(reader, interpreter + reader->at.interpreter_modules);
}

/* The type of types has its own dict where the table says, and sys.modules has sys. */
static bool check_layout(struct reader *reader, const GArray *interpreters, GError **error)
{
	const struct shape *types = py_shape(reader, reader->type_of_types);

	if (!types || types->dict_offset != reader->at.type_dict)
		return failed(error, "its types are not laid out as its version's should be");
	if (!interpreters->len ||
	    !py_lookup(reader, py_modules(reader, g_array_index(interpreters, u64, 0)), "sys"))
		return failed(error, "its modules cannot be found: it is ending, or its heap is "
				     "damaged");
	return true;
}

static void search_statics(struct reader *reader, const struct loaded_file *loaded)
{
	const GArray *segments = elf_file_segments(loaded->elf);

	for (guint i = 0; i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);

		if (segment->p_flags & PF_W && segment->p_memsz <= MAX_STATIC_BYTES)
			py_search_statics(reader, range_of(loaded, i));
	}
}

/* Names come from modules and from the code of listed functions, so those are found first. */
static void find_objects(struct reader *reader, const u64 *interpreters, guint count)
{
	for (guint i = 0; i < count; i++) {
		py_hold_modules(reader, interpreters[i]);
		if (reader->at.link_bytes)
			py_list_generations(reader, interpreters[i]);
	}
	if (reader->at.segment_alignment)
		py_list_pages(reader, py_modules(reader, interpreters[0]));
	for (guint i = 0; i < count; i++) {
		struct address_range state = { interpreters[i],
					       interpreters[i] + reader->at.interpreter_bytes };

		py_hold_threads(reader, interpreters[i]);
		if (!range_contains(&reader->image, state.start))
			py_search_statics(reader, state);
	}
}

static bool read_heap(const struct heap_target *target, struct heap_graph *graph, GError **error)
{
	g_autoptr(GArray) interpreters = py_list_interpreters(target->walk);
	struct reader reader = py_reader_new(target, graph);
	bool is_known = python_heap_offsets(target, &reader.at, error) &&
			check_layout(&reader, interpreters, error);

	if (is_known) {
		find_objects(&reader, (const u64 *)interpreters->data, interpreters->len);
		search_statics(&reader, &target->loaded);
		py_describe_all(&reader);
	}
	py_reader_clear(&reader);
	return is_known;
}

const struct runtime_heap python_heap = { read_epoch, read_heap };
