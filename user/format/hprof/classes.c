/* Classes: their names, their static fields, which are roots, and what their instances hold. */
#include <string.h>

#include "format/hprof/dump.h"
#include "format/hprof/java_names.h"

#define COLLECTION                                                                                 \
	"java\\.util\\.(concurrent\\.)?\\w*(Map|Set|List|Queue|Deque|Vector|Hashtable|Properties|" \
	"Collections)"
#define THREAD_LOCAL_MAP "java\\.lang\\.ThreadLocal\\$ThreadLocalMap"
/* As holders these say nothing that the collection around them has not. */
#define PLUMBING                                                                                   \
	"^((" COLLECTION "\\$\\w*(Node|Entry|Bin|Index|Segment)|" THREAD_LOCAL_MAP                 \
	"(\\$Entry)?)(\\[\\])*|java\\.lang\\.Object\\[\\])$"
/* Nor do the names of the fields of these. */
#define CONTAINERS                                                                                 \
	"^(" COLLECTION "(\\$.*)?|" THREAD_LOCAL_MAP                                               \
	"(\\$Entry)?|java\\.lang\\.(String|AbstractStringBuilder))$"

enum {
	/* Roughly, in memory. */
	CLASS_BYTES = 512,
	FIELD_BYTES = 128,
	/* After the superclass: the loader, the signers, the protection domain, and two unused. */
	HELD_BY_CLASS = 5,
	/* The JDK's own archive has under 2,000 classes. */
	FIRST_TO_ARCHIVE = 12,
	MAX_ARCHIVED_CLASSES = 1 << 14,
};

static const struct {
	const char *class_name, *field;
	enum value_type_code type;
	enum field_role role;
} roles[] = {
	{ "java.lang.ref.Reference", "referent", TYPE_OBJECT, ROLE_REFERENT },
	/* The collector's own list. */
	{ "java.lang.ref.Reference", "discovered", TYPE_OBJECT, ROLE_NONE },
	/* Only int.class and its like show it, and they are not what keeps java.base alive. */
	{ "java.lang.Class", "module", TYPE_OBJECT, ROLE_NONE },
	{ "java.lang.Object", "shadow$_klass_", TYPE_OBJECT, ROLE_NONE },
	{ "java.lang.ThreadLocal$ThreadLocalMap$Entry", "value", TYPE_OBJECT, ROLE_LOCAL_VALUE },
	{ "java.lang.Thread", "name", TYPE_OBJECT, ROLE_THREAD_NAME },
	{ "java.lang.String", "value", TYPE_OBJECT, ROLE_STRING_VALUE },
	{ "java.lang.String", "coder", TYPE_BYTE, ROLE_STRING_CODER },
	{ "jdk.internal.vm.StackChunk", "size", TYPE_INT, ROLE_STACK_WORDS },
};

static void class_free(gpointer data)
{
	struct class *class = data;

	g_array_unref(class->fields);
	g_free(class->text);
	g_free(class);
}

void classes_begin(struct dump *dump)
{
	static const char *const arrays[TYPE_COUNT] = {
		[TYPE_BOOLEAN] = "boolean[]", [TYPE_CHAR] = "char[]", [TYPE_FLOAT] = "float[]",
		[TYPE_DOUBLE] = "double[]",   [TYPE_BYTE] = "byte[]", [TYPE_SHORT] = "short[]",
		[TYPE_INT] = "int[]",         [TYPE_LONG] = "long[]",
	};

	dump->classes = id_table_new(NULL);
	dump->class_by_serial = id_table_new(NULL);
	dump->static_names = id_table_new(NULL);
	dump->class_list = g_ptr_array_new_with_free_func(class_free);
	dump->plumbing = g_regex_new(PLUMBING, G_REGEX_RAW, 0, NULL);
	dump->containers = g_regex_new(CONTAINERS, G_REGEX_RAW, 0, NULL);
	dump->classes_mark = dump_mark(dump, "[classes]");
	for (u32 type = TYPE_BOOLEAN; type < TYPE_COUNT; type++)
		dump->array_names[type] =
			heap_add_name(dump->graph, &(struct heap_name){ arrays[type] });
}

void classes_clear(struct dump *dump)
{
	g_hash_table_unref(dump->classes);
	g_hash_table_unref(dump->class_by_serial);
	g_hash_table_unref(dump->static_names);
	g_ptr_array_unref(dump->class_list);
	g_regex_unref(dump->plumbing);
	g_regex_unref(dump->containers);
}

/* Takes the text. */
static void name_class(struct dump *dump, struct class *class, char *text)
{
	g_free(class->text);
	class->text = text;
	class->name = heap_add_name(
		dump->graph, &(struct heap_name){ text, .is_transparent = g_regex_match(
								dump->plumbing, text, 0, NULL) });
	dump_take_memory(dump, CLASS_BYTES + 2 * strlen(text));
}

struct class *class_of(struct dump *dump, u64 id)
{
	struct class *class = g_hash_table_lookup(dump->classes, GSIZE_TO_POINTER(id));

	if (class)
		return class;
	class = g_memdup2(
		&(struct class){ id, .fields = g_array_new(FALSE, FALSE, sizeof(struct field)) },
		sizeof(*class));
	g_hash_table_insert(dump->classes, GSIZE_TO_POINTER(id), class);
	g_ptr_array_add(dump->class_list, class);
	name_class(dump, class, g_strdup("(unnamed class)"));
	return class;
}

void read_class_name(struct dump *dump)
{
	u32 serial = stream_u32(&dump->stream);
	u64 id = stream_id(&dump->stream);
	bool is_new = !g_hash_table_contains(dump->classes, GSIZE_TO_POINTER(id));
	struct class *class = class_of(dump, id);

	stream_skip(&dump->stream, sizeof(u32));

	const char *name = dump_symbol(dump, stream_id(&dump->stream));

	if (is_new)
		name_class(dump, class, java_class_name(name));
	g_hash_table_insert(dump->class_by_serial, GSIZE_TO_POINTER(serial), class);
}

/* owner may be NULL. */
static u32 name_of_field(struct dump *dump, const char *owner, const char *field)
{
	g_autofree char *own = java_text_to_utf8(field);
	g_autofree char *whole = owner ? g_strconcat(owner, ".", own, NULL) : NULL;

	dump_take_memory(dump, FIELD_BYTES + strlen(whole ?: own));
	return heap_add_name(dump->graph, &(struct heap_name){ whole ?: own });
}

static void hold_for_class(struct dump *dump, u64 id)
{
	heap_add_root(dump->graph, heap_object(dump->graph, id), dump->classes_mark,
		      HOLD_OF_RUNTIME);
}

static void read_static(struct dump *dump, struct class *class)
{
	const char *field = dump_symbol(dump, stream_id(&dump->stream));
	u32 type = stream_number(&dump->stream, sizeof(u8));
	u64 value = stream_number(&dump->stream, bytes_of_type(dump, type));

	/* The JVM's own, such as <resolved_references> and Java 8's init_lock, and Android's. */
	if (*field == '<' || g_str_equal(field, "init_lock") || g_str_has_prefix(field, "$class") ||
	    g_str_equal(field, "$staticOverhead")) {
		hold_for_class(dump, type == TYPE_OBJECT ? value : 0);
		return;
	}
	count_field(dump, &class->statics, type);
	if (type != TYPE_OBJECT) {
		learn_from_static(dump, class, field, value);
	} else if (value) {
		u32 name = name_of_field(dump, class->text, field);

		heap_add_root(dump->graph, heap_object(dump->graph, value), name, HOLD_OF_PROGRAM);
		g_hash_table_insert(dump->static_names, GSIZE_TO_POINTER(value),
				    GUINT_TO_POINTER(name));
	}
}

static enum field_role role_of(const struct class *class, const char *field, u32 type)
{
	for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
		if (roles[i].type == type && g_str_equal(roles[i].field, field) &&
		    g_str_equal(roles[i].class_name, class->text))
			return roles[i].role;
	return type == TYPE_OBJECT ? ROLE_HOLDS : ROLE_NONE;
}

static void read_field(struct dump *dump, struct class *class, bool is_named)
{
	const char *text = dump_symbol(dump, stream_id(&dump->stream));
	u32 type = stream_number(&dump->stream, sizeof(u8));
	struct field field = { class->dumped_bytes, HEAP_NONE, role_of(class, text, type) };

	class->dumped_bytes += bytes_of_type(dump, type);
	count_field(dump, &class->own, type);
	learn_from_field(dump, class, text);
	if (field.role == ROLE_STACK_WORDS) {
		class->has_stack = true;
		class->stack_words_offset = field.offset;
	}
	if (field.role == ROLE_NONE || field.role == ROLE_STACK_WORDS)
		return;
	field.name = is_named ? name_of_field(dump, NULL, text) : HEAP_NONE;
	g_array_append_val(class->fields, field);
}

/* The length of a list in a class's record. Each entry counts as a record. */
static u32 read_length(struct dump *dump)
{
	u32 length = stream_number(&dump->stream, sizeof(u16));

	dump->other_records += length;
	return length;
}

static void read_members(struct dump *dump, struct class *class)
{
	struct stream *stream = &dump->stream;
	bool is_named = !g_regex_match(dump->containers, class->text, 0, NULL);

	for (u32 constants = read_length(dump); constants-- && !stream->error;) {
		stream_skip(stream, sizeof(u16));

		u32 type = stream_number(stream, sizeof(u8));
		u64 value = stream_number(stream, bytes_of_type(dump, type));

		hold_for_class(dump, type == TYPE_OBJECT ? value : 0);
	}
	for (u32 statics = read_length(dump); statics-- && !stream->error;)
		read_static(dump, class);
	for (u32 fields = read_length(dump); fields-- && !stream->error;)
		read_field(dump, class, is_named);
}

void read_class(struct dump *dump)
{
	struct stream *stream = &dump->stream;
	struct class *class = class_of(dump, stream_id(stream));
	/* Java 8 dumps some twice. */
	g_autoptr(GArray) unused = g_array_new(FALSE, FALSE, sizeof(struct field));
	struct class repeat = { .text = class->text, .fields = unused };

	if (class->is_dumped)
		class = &repeat;
	dump->class_id_bits |= class->id;
	stream_skip(stream, sizeof(u32));
	class->super_id = stream_id(stream);
	for (int i = 0; i < HELD_BY_CLASS; i++)
		hold_for_class(dump, stream_id(stream));
	/* An instance's size in the dump, which its fields tell too. */
	stream_skip(stream, sizeof(u32));
	read_members(dump, class);
	class->is_dumped = true;
}

static bool link_within(struct dump *dump, struct class *class, u32 subclasses)
{
	if (class->is_linked || !class->is_dumped)
		return class->is_linked;

	struct class *super = class->super_id ? class_of(dump, class->super_id) : NULL;

	if (subclasses + (super && super->is_linked ? super->depth : 0) >= HPROF_MAX_SUPERCLASSES)
		stream_fail(&dump->stream,
			    "a class extends itself, or more than the limit of %d others",
			    HPROF_MAX_SUPERCLASSES);
	if (dump->stream.error || (super && !link_within(dump, super, subclasses + 1)))
		return false;
	class->super = super;
	class->depth = super ? super->depth + 1 : 0;
	class->all_dumped_bytes = class->dumped_bytes + (super ? super->all_dumped_bytes : 0);
	class->is_soft_reference = (super && super->is_soft_reference) ||
				   g_str_equal(class->text, "java.lang.ref.SoftReference");
	class->fields_end = end_of_fields(dump, class);
	class->is_linked = true;
	return true;
}

bool link_class(struct dump *dump, struct class *class)
{
	return link_within(dump, class, 0);
}

/*
 * HotSpot refers to, but leaves out, the Class objects that came with its archive and whose classes
 * are not loaded. If more is missing than that can explain, nothing is assumed.
 */
static void describe_archived_classes(struct dump *dump, u32 name, const struct class *class_class)
{
	u32 last = heap_last_object(dump->graph);

	if (!class_class || dump->shape.release < FIRST_TO_ARCHIVE ||
	    last - dump->objects > MAX_ARCHIVED_CLASSES)
		return;
	for (u32 object = 1; object <= last; object++)
		if (heap_describe(dump->graph, object, name,
				  instance_bytes(dump, class_class, NULL), FATE_UNKNOWN))
			heap_add_root(dump->graph, object, dump->classes_mark, HOLD_OF_PROGRAM);
}

void classes_finish(struct dump *dump)
{
	struct heap_name text = { "java.lang.Class" };
	u32 name = heap_add_name(dump->graph, &text);
	const struct class *class_class = NULL;

	for (guint i = 0; i < dump->class_list->len && !class_class; i++) {
		struct class *class = dump->class_list->pdata[i];

		if (class->name == name && link_class(dump, class))
			class_class = class;
	}
	for (guint i = 0; i < dump->class_list->len; i++) {
		const struct class *class = dump->class_list->pdata[i];
		u32 object = class->is_dumped ? heap_object(dump->graph, class->id) : HEAP_NONE;

		if (!object || !heap_describe(dump->graph, object, name,
					      mirror_bytes(dump, class_class, class), FATE_UNKNOWN))
			continue;
		heap_add_root(dump->graph, object, dump->classes_mark, HOLD_OF_PROGRAM);
		dump->objects++;
	}
	describe_archived_classes(dump, name, class_class);
}
