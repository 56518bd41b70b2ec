/* Reads a Ruby's heap from a copy of its process. */
#include "runtime/ruby/heap/reader.h"
#include "runtime/ruby/ruby.h"

static const struct ruby_layout *walker_of(const struct heap_target *target)
{
	return (const struct ruby_layout *)target->image->raw.layout;
}

/*
 * An object that was alive when a copy began can be freed only after marking has ended, and
 * sweeping touches no other. So a collection that is at rest between two steps of either does no
 * harm.
 */
static u64 epoch(const struct heap_target *target)
{
	const struct ruby_layout *walker = walker_of(target);
	struct walk *w = target->walk;
	u64 objspace = read_u64(w, ruby_read_global(w, &walker->current_vm) + walker->gc.objspace);
	u64 flags = read_unsigned(w, objspace + walker->gc.flags, 2), mode = flags & MODE_MASK;
	/* during_compacting follows during_gc. */
	bool is_collecting = flags >> walker->gc.during_gc_bit & 1;
	bool is_compacting = flags >> (walker->gc.during_gc_bit + 1) & 1;

	if (is_collecting && (mode != MODE_SWEEPING || is_compacting))
		return 0;
	return 2 * read_u64(w, objspace + walker->gc.count) + (mode == MODE_MARKING ? 1 : 2);
}

static GHashTable *new_table(GDestroyNotify free_value)
{
	return g_hash_table_new_full(NULL, NULL, NULL, free_value);
}

struct reader ruby_new_reader(const struct heap_target *target, struct heap_graph *graph)
{
	const struct ruby_layout *walker = walker_of(target);
	u64 vm = ruby_read_global(target->walk, &walker->current_vm);

	return (struct reader){
		.target = target,
		.process = target->loaded.process,
		.walker = walker,
		.at = ruby_heap_layout_for(target->image->version),
		.graph = graph,
		.vm = vm,
		.objspace = read_u64(target->walk, vm + walker->gc.objspace),
		.object_class = ruby_read_global(target->walk, &walker->object_class),
		.pages = g_ptr_array_new_with_free_func(g_free),
		.page_at = new_table(NULL),
		.generic_variables = new_table(NULL),
		.ids = new_table(g_free),
		.id_texts = g_string_chunk_new(PAGE_BYTES),
		.classes = new_table(ruby_free_class_facts),
		.variable_names = new_table((GDestroyNotify)g_ptr_array_unref),
		.wrapper_types = new_table(NULL),
		.rooted_contexts = new_table(NULL),
		.block_owners = new_table(NULL),
		.holding_owners = new_table(NULL),
	};
}

void ruby_clear_reader(struct reader *r)
{
	GHashTable *tables[] = { r->page_at,         r->generic_variables, r->ids,
				 r->classes,         r->variable_names,    r->wrapper_types,
				 r->rooted_contexts, r->block_owners,      r->holding_owners };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		g_hash_table_unref(tables[i]);
	g_ptr_array_unref(r->pages);
	g_string_chunk_free(r->id_texts);
}

typedef struct reader Reader;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, ruby_clear_reader)

/* Each step checks the offsets that it relies on. */
static bool find_roots(struct reader *r, GError **error)
{
	if (r->walker->at.body_local_iseq != r->at->body.local_iseq)
		return failed(error, "its compiled code is laid out in another way");
	ruby_add_own_names(r);
	ruby_find_pages(r);
	if (!ruby_is_object(r, r->object_class))
		return failed(error, "Object is in none of the collector's pages");
	ruby_probe_allocator(r);
	ruby_bar_block(r, r->vm);
	ruby_bar_block(r, r->objspace);
	ruby_root_runtime(r);
	return ruby_find_shapes(r, error) && ruby_find_generic_variables(r, error) &&
	       ruby_root_constants(r, error) && ruby_root_globals(r, error) &&
	       ruby_root_threads(r, error);
}

static bool read_heap(const struct heap_target *target, struct heap_graph *graph, GError **error)
{
	g_auto(Reader) reader = ruby_new_reader(target, graph);

	if (!reader.at)
		return failed(error,
			      "the heap of Ruby %s cannot be read: only 3.1 to 4.0 are known",
			      target->image->version);
	if (flags_of(&reader, reader.object_class) & reader.at->flag.has_boxes &&
	    word_at(&reader, reader.object_class + reader.at->klass.bytes))
		return failed(error, "it uses Ruby::Box, whose constants cannot be read");
	if (!find_roots(&reader, error)) {
		g_prefix_error(error, "its heap is damaged, or this Ruby %s is an unusual build: ",
			       target->image->version);
		return false;
	}
	if (!ruby_describe_pages(&reader) || reader.has_lost_buffers)
		ruby_root_hidden(&reader);
	return true;
}

const struct runtime_heap ruby_heap = { .epoch = epoch, .read = read_heap };
