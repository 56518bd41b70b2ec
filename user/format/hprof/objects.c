/*
 * The records within a heap dump: objects and roots. A dump leaves out some of the JVM's own
 * references, so what no root leads to is not provably garbage.
 */
#include <string.h>

#include "format/hprof/dump.h"

enum heap_tag {
	ROOT_JNI_GLOBAL = 0x01,
	ROOT_JNI_LOCAL,
	ROOT_JAVA_FRAME,
	ROOT_NATIVE_STACK,
	ROOT_STICKY_CLASS,
	ROOT_THREAD_BLOCK,
	ROOT_MONITOR_USED,
	ROOT_THREAD_OBJECT,
	CLASS_DUMP = 0x20,
	INSTANCE_DUMP,
	OBJECT_ARRAY_DUMP,
	PRIMITIVE_ARRAY_DUMP,
	ROOT_UNKNOWN = 0xff,

	/* Android's. */
	ROOT_INTERNED_STRING = 0x89,
	ROOT_FINALIZING,
	ROOT_DEBUGGER,
	ROOT_REFERENCE_CLEANUP,
	ROOT_VM_INTERNAL,
	ROOT_JNI_MONITOR,
	UNREACHABLE = 0x90,
	PRIMITIVE_ARRAY_NO_DATA = 0xc3,
	HEAP_DUMP_INFO = 0xfe,
};

enum {
	/* Roughly, in the graph. */
	OBJECT_BYTES = 32,
	REFERENCE_BYTES = 8,
	ELEMENTS_AT_ONCE = 1 << 12,
};

/* In dump->early, its fields follow it. */
struct instance {
	u64 id;
	struct class *class;
	u64 size;
};

/* What an instance's fields have told so far. */
struct visit {
	u32 object;
	const struct class *class;
	u32 local_value, string_value;
	u64 referent;
	bool is_wide;
};

/* HEAP_NONE for a repeat, whose references are then ignored. */
static u32 describe(struct dump *dump, u64 id, u32 class_name, u64 bytes)
{
	u32 object = heap_object(dump->graph, id);

	dump_take_memory(dump, OBJECT_BYTES);
	if (!heap_describe(dump->graph, object, object ? class_name : HEAP_NONE, bytes,
			   FATE_UNKNOWN)) {
		dump_count_other_record(dump);
		return HEAP_NONE;
	}
	dump->objects++;
	return object;
}

static void visit_field(struct dump *dump, struct visit *visit, const struct field *field,
			const u8 *value)
{
	if (field->role == ROLE_STRING_CODER) {
		visit->is_wide = *value;
		return;
	}

	u64 id = number_at(value, dump->stream.id_bytes);

	if (field->role == ROLE_REFERENT)
		visit->referent = id;
	if (!id || (field->role == ROLE_REFERENT && !visit->class->is_soft_reference))
		return;

	u32 object = heap_object(dump->graph, id);

	if (field->role == ROLE_STRING_VALUE)
		visit->string_value = object;
	if (field->role == ROLE_THREAD_NAME)
		note_thread_name(dump, visit->object, object);
	if (field->role == ROLE_LOCAL_VALUE)
		visit->local_value = object;
	else
		heap_refer(dump->graph, object, field->name,
			   field->role == ROLE_REFERENT ? HOLD_OF_RUNTIME : HOLD_OF_PROGRAM);
}

/* Its class is linked. Its own fields come first, and then each superclass's. */
static void describe_instance(struct dump *dump, const struct instance *instance, const u8 *fields)
{
	const struct class *class = instance->class;

	if (instance->size < class->all_dumped_bytes) {
		stream_fail(&dump->stream, "it is damaged: an object is smaller than its fields");
		return;
	}

	struct visit visit = { describe(dump, instance->id, class->name,
					instance_bytes(dump, class, fields)),
			       class };

	for (; visit.object && class; fields += class->dumped_bytes, class = class->super) {
		const struct field *field = (struct field *)class->fields->data;

		for (guint left = class->fields->len; left--; field++)
			visit_field(dump, &visit, field, fields + field->offset);
	}
	/* A thread's value goes by the name of its ThreadLocal. */
	if (visit.local_value)
		heap_refer(dump->graph, visit.local_value,
			   GPOINTER_TO_UINT(g_hash_table_lookup(dump->static_names,
								GSIZE_TO_POINTER(visit.referent))),
			   HOLD_OF_PROGRAM);
	if (visit.string_value)
		note_string(dump, visit.object, visit.string_value, visit.is_wide);
	dump_take_memory(dump, instance->size);
}

static void read_instance(struct dump *dump)
{
	struct stream *stream = &dump->stream;
	struct instance instance = { stream_id(stream) };

	stream_skip(stream, sizeof(u32));
	instance.class = class_of(dump, stream_id(stream));
	instance.size = stream_u32(stream);
	if (instance.size > STREAM_MAX_TAKE) {
		stream_fail(stream, "an object's fields are past the limit of 1 MiB");
		return;
	}

	const u8 *fields = stream_take(stream, instance.size);

	if (link_class(dump, instance.class)) {
		describe_instance(dump, &instance, fields);
	} else if (dump->early->len > G_MAXINT) {
		stream_fail(stream, "the objects before their classes are past the limit of 2 GiB");
	} else {
		dump_take_memory(dump, sizeof(instance) + instance.size);
		g_byte_array_append(dump->early, (const u8 *)&instance, sizeof(instance));
		g_byte_array_append(dump->early, fields, instance.size);
	}
}

void describe_early_instances(struct dump *dump)
{
	struct instance instance;

	for (size_t at = 0; at < dump->early->len && !dump->stream.error; at += instance.size) {
		memcpy(&instance, dump->early->data + at, sizeof(instance));
		at += sizeof(instance);
		if (link_class(dump, instance.class)) {
			describe_instance(dump, &instance, dump->early->data + at);
		} else {
			describe(dump, instance.id, instance.class->name,
				 array_bytes(dump, TYPE_BYTE, instance.size));
			heap_count_unfollowed(dump->graph, instance.size / dump->stream.id_bytes);
		}
	}
}

static void read_object_array(struct dump *dump)
{
	struct stream *stream = &dump->stream;
	u64 id = stream_id(stream);

	stream_skip(stream, sizeof(u32));

	u64 left = stream_u32(stream);
	const struct class *class = class_of(dump, stream_id(stream));

	describe(dump, id, class->name, array_bytes(dump, TYPE_OBJECT, left));
	while (left && stream_expect(stream, left * stream->id_bytes)) {
		u32 count = MIN(left, ELEMENTS_AT_ONCE);
		const u8 *element = stream_take(stream, count * stream->id_bytes);

		for (left -= count; count--; element += stream->id_bytes) {
			u64 held = number_at(element, stream->id_bytes);

			if (!held)
				continue;
			heap_refer(dump->graph, heap_object(dump->graph, held), HEAP_NONE,
				   HOLD_OF_PROGRAM);
			dump_take_memory(dump, REFERENCE_BYTES);
		}
	}
}

static void read_primitive_array(struct dump *dump, bool has_data)
{
	struct stream *stream = &dump->stream;
	u64 id = stream_id(stream);

	stream_skip(stream, sizeof(u32));

	u64 length = stream_u32(stream);
	u32 type = stream_number(stream, sizeof(u8));
	u64 size = length * bytes_of_type(dump, type == TYPE_OBJECT ? 0 : type) * has_data;

	if (stream->error)
		return;

	u32 array = describe(dump, id, dump->array_names[type], array_bytes(dump, type, length));

	if (array && (type == TYPE_BYTE || type == TYPE_CHAR))
		read_text(dump, array, type, size);
	else
		stream_skip(stream, size);
}

static void read_root_of_thread(struct dump *dump, enum heap_tag tag, u32 object)
{
	u32 serial = stream_u32(&dump->stream);
	u32 number = tag == ROOT_NATIVE_STACK || tag == ROOT_THREAD_BLOCK
			     ? NO_FRAME
			     : stream_u32(&dump->stream);

	if (tag == ROOT_THREAD_OBJECT)
		note_thread(dump, object, serial, number);
	else
		note_local(dump, object, serial, number);
}

/* False if the tag is of no root. */
static bool read_root(struct dump *dump, enum heap_tag tag)
{
	bool is_of_thread = (tag >= ROOT_JNI_LOCAL && tag <= ROOT_THREAD_OBJECT &&
			     tag != ROOT_STICKY_CLASS && tag != ROOT_MONITOR_USED) ||
			    tag == ROOT_JNI_MONITOR;

	if (tag != ROOT_UNKNOWN && (tag < ROOT_JNI_GLOBAL || tag > ROOT_THREAD_OBJECT) &&
	    (tag < ROOT_INTERNED_STRING || tag > ROOT_JNI_MONITOR))
		return false;

	u32 object = heap_object(dump->graph, stream_id(&dump->stream));

	dump_take_memory(dump, OBJECT_BYTES);
	if (is_of_thread) {
		read_root_of_thread(dump, tag, object);
	} else if (tag == ROOT_JNI_GLOBAL) {
		stream_id(&dump->stream);
		heap_add_root(dump->graph, object, dump_mark(dump, "[JNI global]"),
			      HOLD_OF_RUNTIME);
	}
	/* The rest are classes, which are roots anyway, and what will be under [holder unknown]. */
	return true;
}

static void read_other(struct dump *dump, enum heap_tag tag)
{
	dump_count_other_record(dump);
	if (tag == CLASS_DUMP)
		read_class(dump);
	else if (tag == HEAP_DUMP_INFO)
		stream_skip(&dump->stream, sizeof(u32) + dump->stream.id_bytes);
	else if (tag == UNREACHABLE)
		stream_id(&dump->stream);
	else if (!read_root(dump, tag))
		stream_fail(&dump->stream, "it is damaged: nothing in a heap has the tag 0x%02x",
			    tag);
}

void read_heap_records(struct dump *dump)
{
	struct stream *stream = &dump->stream;

	while (stream->position < stream->record_end && !stream->error) {
		enum heap_tag tag = stream_number(stream, sizeof(u8));

		if (tag == INSTANCE_DUMP)
			read_instance(dump);
		else if (tag == OBJECT_ARRAY_DUMP)
			read_object_array(dump);
		else if (tag == PRIMITIVE_ARRAY_DUMP || tag == PRIMITIVE_ARRAY_NO_DATA)
			read_primitive_array(dump, tag == PRIMITIVE_ARRAY_DUMP);
		else
			read_other(dump, tag);
	}
}
