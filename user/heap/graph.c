#include <string.h>

#include "heap/graph_private.h"

#define MAX_OBJECT_BYTES ((UINT64_C(1) << 39) - 1)
#define NO_ROOM "the machine has too little free memory to analyse it"

enum {
	FIRST_ROOM = 1 << 10,
	/* At the most, in all the steps up to the profile. */
	BYTES_FOR_OBJECT = 56,
	BYTES_FOR_REFERENCE = 12,
	BETWEEN_CHECKS = 1 << 20,
	MAX_NAME_BYTES = 1024,
};

static guint hash_name(gconstpointer key)
{
	const struct heap_name *name = key;

	return g_str_hash(name->text) ^ (name->parent + name->line) * 0x9e3779b1U;
}

static gboolean names_are_equal(gconstpointer left, gconstpointer right)
{
	const struct heap_name *a = left, *b = right;

	return a->line == b->line && a->parent == b->parent && a->is_mark == b->is_mark &&
	       a->is_transparent == b->is_transparent && g_str_equal(a->text, b->text) &&
	       !g_strcmp0(a->path, b->path);
}

/* Neighbours in the heap are neighbours here, which spares most cache misses. */
static u32 *bucket_of(const struct heap_graph *graph, u64 address)
{
	return &graph->buckets[(hash_mix(graph->seed, address >> 16) + (address >> 5)) &
			       (graph->room - 1)];
}

static void index_object(struct heap_graph *graph, u32 object)
{
	u32 *bucket = bucket_of(graph, graph->addresses[object]);

	graph->next[object] = *bucket;
	*bucket = object;
}

static void make_room(struct heap_graph *graph, u32 room)
{
	graph->room = room;
	graph->objects = RENEW_LARGE(struct heap_object, graph->objects, room);
	graph->first = RENEW_LARGE(u32, graph->first, room);
	graph->addresses = RENEW_LARGE(u64, graph->addresses, room);
	graph->next = RENEW_LARGE(u32, graph->next, room);
	if (graph->counts)
		graph->counts = RENEW_LARGE(u32, graph->counts, room);
	g_free(graph->buckets);
	graph->buckets = NEW_LARGE(u32, room);
	for (u32 object = 1; object < graph->count; object++)
		index_object(graph, object);
}

static u32 append_object(struct heap_graph *graph, u64 address)
{
	if (graph->count == graph->room)
		make_room(graph, MAX(2 * graph->room, FIRST_ROOM));
	graph->objects[graph->count] = (struct heap_object){ 0 };
	graph->first[graph->count] = 0;
	graph->addresses[graph->count] = address;
	if (graph->counts)
		graph->counts[graph->count] = 0;
	return graph->count++;
}

struct heap_graph *heap_graph_new(void)
{
	struct heap_graph *graph = g_new0(struct heap_graph, 1);

	graph->seed = g_random_int();
	graph->reference_count = 1;
	graph->roots = g_array_new(FALSE, FALSE, sizeof(struct heap_reference));
	graph->names = g_ptr_array_new_with_free_func(g_free);
	graph->name_ids = g_hash_table_new(hash_name, names_are_equal);
	graph->texts = g_string_chunk_new(1 << 16);
	g_ptr_array_add(graph->names, NULL);
	append_object(graph, 0);
	return graph;
}

void heap_drop_index(struct heap_graph *graph)
{
	g_clear_pointer(&graph->addresses, g_free);
	g_clear_pointer(&graph->next, g_free);
	g_clear_pointer(&graph->buckets, g_free);
}

void heap_graph_free(struct heap_graph *graph)
{
	heap_drop_index(graph);
	g_free(graph->objects);
	g_free(graph->first);
	g_free(graph->counts);
	g_free(graph->references);
	g_array_unref(graph->roots);
	g_hash_table_unref(graph->name_ids);
	g_ptr_array_unref(graph->names);
	g_string_chunk_free(graph->texts);
	g_free(graph);
}

bool heap_graph_check(const struct heap_graph *graph, GError **error)
{
	return !graph->failure || failed(error, "%s", graph->failure);
}

/* Whether there may be one more than this count. */
static bool may_add(struct heap_graph *graph, u64 count, u64 limit, const char *complaint)
{
	if (graph->failure)
		return false;
	if (count >= limit)
		graph->failure = complaint;
	else if (count % BETWEEN_CHECKS == BETWEEN_CHECKS - 1 &&
		 !memory_has_room((u64)graph->count * BYTES_FOR_OBJECT / 2 +
				  (u64)graph->reference_count * BYTES_FOR_REFERENCE / 2))
		graph->failure = NO_ROOM;
	return !graph->failure;
}

u32 heap_add_name(struct heap_graph *graph, const struct heap_name *name)
{
	g_autofree char *cut = strnlen(name->text, MAX_NAME_BYTES) == MAX_NAME_BYTES
				       ? g_strdup_printf("%.*s…", MAX_NAME_BYTES, name->text)
				       : NULL;
	struct heap_name copy = *name;

	copy.text = cut ?: name->text;

	u32 id = GPOINTER_TO_UINT(g_hash_table_lookup(graph->name_ids, &copy));

	if (id || !may_add(graph, graph->names->len, HEAP_MAX_NAMES,
			   "it has more than the limit of 2^22 names"))
		return id;
	id = graph->names->len;
	copy.text = g_string_chunk_insert(graph->texts, copy.text);
	copy.path = copy.path ? g_string_chunk_insert_const(graph->texts, copy.path) : NULL;
	g_ptr_array_add(graph->names, g_memdup2(&copy, sizeof(copy)));
	g_hash_table_insert(graph->name_ids, graph->names->pdata[id], GUINT_TO_POINTER(id));
	return id;
}

u32 heap_find(const struct heap_graph *graph, u64 address)
{
	u32 object = *bucket_of(graph, address);

	while (object && graph->addresses[object] != address)
		object = graph->next[object];
	return object;
}

u32 heap_object(struct heap_graph *graph, u64 address)
{
	u32 object = heap_find(graph, address);

	if (object || !address ||
	    !may_add(graph, graph->count, HEAP_MAX_OBJECTS,
		     "it has more than the limit of 2^28 objects"))
		return object;
	object = append_object(graph, address);
	index_object(graph, object);
	return object;
}

u32 heap_last_object(const struct heap_graph *graph)
{
	return graph->count - 1;
}

u64 heap_address(const struct heap_graph *graph, u32 object)
{
	return graph->addresses[object];
}

bool heap_describe(struct heap_graph *graph, u32 object, u32 class_name, u64 bytes,
		   enum heap_fate fate)
{
	graph->open = class_name && !graph->objects[object].class_name ? object : HEAP_NONE;
	if (graph->open)
		graph->objects[object] =
			(struct heap_object){ MIN(bytes, MAX_OBJECT_BYTES), class_name, fate };
	return graph->open;
}

void heap_set_count(struct heap_graph *graph, u64 count)
{
	if (!graph->counts)
		graph->counts = NEW_LARGE(u32, graph->room);
	graph->counts[graph->open] = MIN(count, UINT32_MAX);
}

static void append_reference(struct heap_graph *graph, u32 from, struct heap_reference reference)
{
	if (graph->reference_count >= graph->reference_room) {
		graph->reference_room = MAX(2 * graph->reference_room, FIRST_ROOM);
		graph->references = RENEW_LARGE(struct heap_reference, graph->references,
						graph->reference_room);
	}
	if (graph->first[from])
		graph->references[graph->reference_count - 1].is_last = false;
	else
		graph->first[from] = graph->reference_count;
	reference.is_last = true;
	graph->references[graph->reference_count++] = reference;
}

static bool may_add_reference(struct heap_graph *graph)
{
	return may_add(graph, graph->reference_count + graph->roots->len, HEAP_MAX_REFERENCES,
		       "it has more than the limit of 2^30 references");
}

void heap_refer(struct heap_graph *graph, u32 object, u32 name, enum heap_hold hold)
{
	if (graph->open && object && may_add_reference(graph))
		append_reference(graph, graph->open, (struct heap_reference){ object, name, hold });
}

void heap_add_root(struct heap_graph *graph, u32 object, u32 name, enum heap_hold hold)
{
	if (object && name && may_add_reference(graph))
		g_array_append_vals(graph->roots, &(struct heap_reference){ object, name, hold },
				    1);
}

void heap_attach_roots(struct heap_graph *graph)
{
	graph->open = HEAP_NONE;
	for (guint i = 0; i < graph->roots->len; i++)
		append_reference(graph, 0, g_array_index(graph->roots, struct heap_reference, i));
	g_array_set_size(graph->roots, 0);
}

void heap_count_unfollowed(struct heap_graph *graph, u64 references)
{
	graph->unfollowed += MIN(references, HEAP_MAX_REFERENCES);
}

double heap_undescribed_share(const struct heap_graph *graph)
{
	u32 count = 0;

	for (u32 object = 1; object < graph->count; object++)
		count += !graph->objects[object].class_name;
	return (double)count / graph->count;
}
