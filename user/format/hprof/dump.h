/* A dump while it is read, as this folder's files share it. */
#pragma once

#include "format/hprof/hprof.h"
#include "format/hprof/stream.h"

enum value_type_code {
	TYPE_OBJECT = 2,
	TYPE_BOOLEAN = 4,
	TYPE_CHAR,
	TYPE_FLOAT,
	TYPE_DOUBLE,
	TYPE_BYTE,
	TYPE_SHORT,
	TYPE_INT,
	TYPE_LONG,
	TYPE_COUNT,
};

/* How the JVM lays objects out, which is not how the dump spells them. */
struct shape {
	u32 header_bytes, array_header_bytes, reference_bytes, alignment;
	/* The oldest release of Java that it can be, or 0. */
	u32 release;
};

/* Fields in the heap, by their size. */
struct field_counts {
	u32 references, of_bytes[sizeof(u64) + 1];
};

enum field_role {
	ROLE_HOLDS,
	ROLE_NONE,
	ROLE_REFERENT,
	ROLE_LOCAL_VALUE,
	ROLE_THREAD_NAME,
	ROLE_STRING_VALUE,
	ROLE_STRING_CODER,
	ROLE_STACK_WORDS,
};

/* An instance field that matters. Its offset is among its own class's fields in the dump. */
struct field {
	u32 offset, name;
	enum field_role role;
};

struct class
{
	u64 id, super_id;
	char *text;
	u32 name;
	/* Its own record has been read. Until then it has only a name. */
	bool is_dumped;
	GArray *fields; /* struct field */
	u32 dumped_bytes;
	struct field_counts own, statics;
	/* Its instances end in a virtual thread's frames, whose size is the field at this offset.
	 */
	bool has_stack;
	u32 stack_words_offset;

	/* These are set once it and all its superclasses are dumped. */
	bool is_linked;
	struct class *super;
	u32 depth;
	bool is_soft_reference;
	/* With those of the superclasses: in the dump, and to the end of the last in the heap. */
	u64 all_dumped_bytes, fields_end;
};

struct dump {
	struct input *input;
	struct stream stream;
	struct heap_graph *graph;
	u64 objects, other_records;
	/* Bytes that were taken since the last look at the limits. */
	u64 unchecked_bytes;

	/* By id: a const char *, and a struct class. */
	GHashTable *symbols, *classes;
	GStringChunk *symbol_texts;
	GPtrArray *class_list;
	GHashTable *class_by_serial;
	GRegex *plumbing, *containers;
	/* By object: the name of a static field that holds it. */
	GHashTable *static_names;
	u32 classes_mark, array_names[TYPE_COUNT];

	/* What the classes have told so far. It is completed at the first object. */
	struct shape shape;
	bool has_shape;
	u64 class_id_bits;

	/* Instances that came before their classes. */
	GByteArray *early;
	struct threads *threads;
};

/* read.c */

/* Its keys are ids, through GSIZE_TO_POINTER. */
GHashTable *id_table_new(GDestroyNotify free_value);
/* Counts memory against the limit. */
void dump_take_memory(struct dump *dump, u64 bytes);
void dump_count_other_record(struct dump *dump);
/* "?" if there is none. */
const char *dump_symbol(const struct dump *dump, u64 id);
u32 dump_mark(struct dump *dump, const char *text);

/* classes.c */

void classes_begin(struct dump *dump);
void classes_clear(struct dump *dump);
void read_class_name(struct dump *dump);
void read_class(struct dump *dump);
/* It is added if it is new. */
struct class *class_of(struct dump *dump, u64 id);
/* False while it or a superclass is not dumped. */
bool link_class(struct dump *dump, struct class *class);
/* Describes the objects that stand for classes. */
void classes_finish(struct dump *dump);

/* objects.c */

void read_heap_records(struct dump *dump);
void describe_early_instances(struct dump *dump);

/* sizes.c */

/* In the dump. It fails the stream, and gives 1, for what is no type. */
u32 bytes_of_type(struct dump *dump, u32 type);
void count_field(struct dump *dump, struct field_counts *counts, u32 type);
void learn_from_static(struct dump *dump, const struct class *class, const char *field, u64 value);
void learn_from_field(struct dump *dump, const struct class *class, const char *field);
/* Its superclass is linked. */
u64 end_of_fields(struct dump *dump, const struct class *class);
/* fields are an instance's, as dumped. They are NULL for the least size. */
u64 instance_bytes(struct dump *dump, const struct class *class, const u8 *fields);
u64 array_bytes(struct dump *dump, u32 type, u64 length);
/* Of the java.lang.Class that holds its static fields. class_class is linked, or NULL. */
u64 mirror_bytes(struct dump *dump, const struct class *class_class, const struct class *class);

/* threads.c */

struct threads *threads_new(void);
void threads_free(struct threads *threads);
void read_frame(struct dump *dump);
void read_trace(struct dump *dump);
void note_thread(struct dump *dump, u32 object, u32 serial, u32 trace);
/* depth is NO_FRAME for what the thread holds outside its Java frames. */
void note_local(struct dump *dump, u32 object, u32 thread_serial, u32 depth);
void note_thread_name(struct dump *dump, u32 thread, u32 name);
void note_string(struct dump *dump, u32 string, u32 value, bool is_wide);
/* Reads past the elements of an array of bytes or of chars. */
void read_text(struct dump *dump, u32 array, u32 type, u64 size);
/* Adds the roots. */
void threads_finish(struct dump *dump);

#define NO_FRAME UINT32_MAX
