#include "runtime/hotspot/objects.h"

#include "walk/hotspot/hotspot.h"

enum {
	MAX_SUPERCLASSES = 64,
	MAX_FIELDS = 1 << 12,
	/* Of loaders, classes, threads or elements. */
	MAX_STEPS = 1 << 22,
	/* Array<u1> has its length before its data. */
	STREAM_DATA = 4,
	/* FieldFlags: initialized, generic and contended each add a number to the field's record.
	 */
	FLAGS_WITH_NUMBERS = 1 << 0 | 1 << 2 | 1 << 4,
	/* An array's layout helper has the logarithm of an element's size, and the header's size.
	 */
	HELPER_HEADER_SHIFT = 16,
};

#define OFFSETS(X)                                                                                 \
	X(first_loader, "ClassLoaderDataGraph::_head")                                             \
	X(loader_next, "ClassLoaderData::_next")                                                   \
	X(loader_classes, "ClassLoaderData::_klasses")                                             \
	X(class_next, "Klass::_next_link")                                                         \
	X(class_super, "Klass::_super")                                                            \
	X(class_mirror, "Klass::_java_mirror")                                                     \
	X(class_helper, "Klass::_layout_helper")                                                   \
	X(class_fields, "InstanceKlass::_fieldinfo_stream")                                        \
	X(thread_list, "ThreadsSMRSupport::_java_thread_list")                                     \
	X(list_length, "ThreadsList::_length")                                                     \
	X(list_threads, "ThreadsList::_threads")                                                   \
	X(collecting, "CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active")

struct java_objects {
	struct walk *w;
#define X(member, names) struct vm_field member;
	OFFSETS(X)
#undef X
	/* By Klass: struct java_class. */
	GHashTable *classes;
};

static void class_free(gpointer data)
{
	struct java_class *class = data;

	g_free(class->name);
	g_hash_table_unref(class->fields);
	g_free(class);
}

struct java_objects *java_objects_new(struct walk *w, const struct vm_structs *structs,
				      GError **error)
{
	struct java_objects objects = { w };
	const struct {
		const char *names;
		struct vm_field *field;
	} wanted[] = {
#define X(member, names) { names, &objects.member },
		OFFSETS(X)
#undef X
	};

	for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
		if (!vm_structs_field(structs, wanted[i].names, wanted[i].field)) {
			(void)failed(error, "its vmStructs do not describe %s", wanted[i].names);
			return NULL;
		}
	}
	objects.classes = g_hash_table_new_full(NULL, NULL, NULL, class_free);
	return g_memdup2(&objects, sizeof(objects));
}

void java_objects_free(struct java_objects *objects)
{
	g_hash_table_unref(objects->classes);
	g_free(objects);
}

static u64 pointer_in(const struct java_objects *objects, u64 address, struct vm_field field)
{
	return read_u64(objects->w, address + field.offset);
}

/* Of a Symbol, for g_free. */
static char *text_of(struct walk *w, u64 symbol)
{
	symbol_begin(w);
	hotspot_add_text(w, 0, symbol);
	return symbol_part(&w->symbol, 0);
}

static char *name_of(struct walk *w, u64 klass)
{
	return text_of(w, hotspot_get(w, klass, hotspot_at(w)->class_name));
}

/* The stream counts the class's own fields and then those that the JVM adds, which come last. */
static void add_fields(const struct java_objects *objects, u64 klass, GHashTable *fields)
{
	struct walk *w = objects->w;
	u64 names =
		hotspot_get(w, klass, hotspot_at(w)->class_pool) + hotspot_layout(w)->pool_bytes;

	w->fault = false;
	hotspot_state(w)->cursor = pointer_in(objects, klass, objects->class_fields) + STREAM_DATA;

	u32 count = hotspot_next_number(w);

	hotspot_next_number(w);
	for (u32 i = 0; i < count && i < MAX_FIELDS && !w->fault; i++) {
		enum {
			NAME,
			SIGNATURE,
			OFFSET,
			ACCESS,
			FLAGS,
			NUMBERS
		};
		u32 record[NUMBERS];

		for (u32 at = 0; at < NUMBERS; at++)
			record[at] = hotspot_next_number(w);
		for (int more = __builtin_popcount(record[FLAGS] & FLAGS_WITH_NUMBERS); more;
		     more--)
			hotspot_next_number(w);

		char *name = text_of(w, read_u64(w, names + 8ULL * record[NAME]));

		g_hash_table_insert(fields, name,
				    g_hash_table_lookup(fields, name)
					    ?: GUINT_TO_POINTER(record[OFFSET]));
	}
}

static const struct java_class *class_at(struct java_objects *objects, u64 klass)
{
	struct java_class *class = g_hash_table_lookup(objects->classes, GSIZE_TO_POINTER(klass));

	if (class)
		return class;
	class = g_new(struct java_class, 1);
	*class =
		(struct java_class){ klass, name_of(objects->w, klass),
				     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	g_hash_table_insert(objects->classes, GSIZE_TO_POINTER(klass), class);
	for (u32 i = 0; klass && *class->name && *class->name != '[' && i < MAX_SUPERCLASSES;
	     i++, klass = pointer_in(objects, klass, objects->class_super))
		add_fields(objects, klass, class->fields);
	return class;
}

const struct java_class *java_class_of(struct java_objects *objects, u64 object)
{
	return class_at(objects, object ? hotspot_class_of(objects->w, object) : 0);
}

/* New loaders go to the front of the list. */
const struct java_class *java_boot_class(struct java_objects *objects, const char *name)
{
	u64 loader = pointer_in(objects, 0, objects->first_loader), next;
	u32 steps = 0;

	while ((next = pointer_in(objects, loader, objects->loader_next)) && ++steps < MAX_STEPS)
		loader = next;
	for (u64 klass = pointer_in(objects, loader, objects->loader_classes);
	     klass && ++steps < MAX_STEPS;
	     klass = pointer_in(objects, klass, objects->class_next)) {
		g_autofree char *own = name_of(objects->w, klass);

		if (g_str_equal(own, name))
			return class_at(objects, klass);
	}
	return NULL;
}

u64 java_mirror(struct java_objects *objects, const struct java_class *class)
{
	return read_u64(objects->w, pointer_in(objects, class->klass, objects->class_mirror));
}

/* 0 if there is no such field. */
static u64 place_of(const struct java_class *class, u64 object, const char *field)
{
	u32 offset = GPOINTER_TO_UINT(g_hash_table_lookup(class->fields, field));

	return object && offset ? object + offset : 0;
}

u32 java_int(struct java_objects *objects, const struct java_class *class, u64 object,
	     const char *field)
{
	u64 place = place_of(class, object, field);

	return place ? read_u32(objects->w, place) : 0;
}

static u64 reference_at(struct java_objects *objects, u64 place)
{
	return place ? hotspot_reference(objects->w, place, 0) : 0;
}

u64 java_reference(struct java_objects *objects, const struct java_class *class, u64 object,
		   const char *field)
{
	return reference_at(objects, place_of(class, object, field));
}

void java_add_object(GArray *objects, u64 object)
{
	if (object)
		g_array_append_val(objects, object);
}

void java_add_elements(struct java_objects *objects, const struct java_class *class, u64 array,
		       GArray *elements)
{
	struct walk *w = objects->w;
	u32 helper = read_u32(w, class->klass + objects->class_helper.offset);
	u64 first = array + (u8)(helper >> HELPER_HEADER_SHIFT);
	u32 length = read_u32(w, array + hotspot_length_offset(w));

	for (u64 i = 0; i < length && i < MAX_STEPS && elements->len < MAX_STEPS; i++)
		java_add_object(elements, reference_at(objects, first + (i << helper % 4)));
}

void java_add_threads(struct java_objects *objects, GArray *threads)
{
	struct walk *w = objects->w;
	u64 list = pointer_in(objects, 0, objects->thread_list);
	u64 first = pointer_in(objects, list, objects->list_threads);
	u32 length = read_u32(w, list + objects->list_length.offset);

	for (u64 i = 0; i < length && i < MAX_STEPS; i++) {
		u64 thread = read_u64(w, first + 8 * i);

		java_add_object(threads, hotspot_thread_object(w, thread));
		java_add_object(threads, hotspot_running_object(w, thread));
	}
}

u64 java_epoch(struct java_objects *objects)
{
	struct walk *w = objects->w;
	u64 heap = hotspot_global(w, hotspot_layout(w)->globals.java_heap, 8);
	u64 collections = read_u32(w, heap + hotspot_at(w)->collections.offset);

	return read_unsigned(w, heap + objects->collecting.offset, 1) ? 0 : collections + 1;
}
