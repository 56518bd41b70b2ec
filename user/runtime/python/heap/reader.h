/* What the parts of the reader of CPython's heap share. One reader serves one copy of a process. */
#pragma once

#include <string.h>

#include "runtime/python/heap/offsets.h"
#include "walk/python/layout.h"

enum {
	WORD = sizeof(u64),
	/* Arrays are read in blocks of so many words. */
	BLOCK_WORDS = 384,
	/* So much of an object is read at once, and the rest field by field. */
	LOADED_BYTES = 256,
};

/* In tp_flags. */
enum {
	TYPE_HAS_INLINE_VALUES = 1 << 2,
	TYPE_HAS_MANAGED_DICT = 1 << 4,
	TYPE_IS_CLASS = 1 << 9,
	TYPE_IS_CONTAINER = 1 << 14,
	TYPE_OF_INTS = 1 << 24,
	TYPE_OF_TUPLES = 1 << 26,
	TYPE_OF_STRINGS = 1 << 28,
	TYPE_OF_DICTS = 1 << 29,
	TYPE_OF_TYPES = 1U << 31,
};

/* What is known of an object before it is described. */
enum object_mark {
	/* It was met in the collector's lists. */
	IS_LISTED = 1,
	IS_DESCRIBED = 2,
	IS_DICT = 4,
	/* A dict whose keys are names of variables. */
	IS_NAMESPACE = 8,
	/* The program holds it as a root, so other references to it make no difference. */
	IS_ROOT = 16,
};

struct reader;
struct object;

enum kind_trait {
	/* Its follow finds all that the built-in type refers to, so its words are not searched. */
	KIND_IS_EXACT = 1,
	/* Each object that its words point to is one that it owns. */
	KIND_OWNS_ALL = 2,
	KIND_IS_TRANSPARENT = 4,
	/* Its type has a size for items, but no count of them follows its header. */
	KIND_HAS_NO_LENGTH = 8,
};

/* A built-in type that is known by name, with the types that derive from it. */
struct kind {
	const char *type;
	unsigned traits;
	/* NULL, or gives its bytes beyond those that its type and length account for. */
	u64 (*measure)(struct reader *reader, const struct object *object);
	/* NULL, or gives the references that are not in its fields. */
	void (*follow)(struct reader *reader, const struct object *object);
};

/* A word of an object. Unless the type declares it, it may be anything. */
struct field {
	u32 offset, name;
	bool is_declared;
};

/* What the objects of one type have in common. */
struct shape {
	u64 type, flags;
	u32 basic_size, item_size, bytes_before;
	s64 dict_offset, weak_list;
	/* From 3.11: the names of the values that an instance has in place of a dict. */
	u64 shared_keys;
	const struct kind *kind;
	/* These are set when the first object is described. */
	u32 name, namespace_name, type_object;
	GArray *fields;
};

struct object {
	u64 address;
	struct shape *shape;
	/* Of references to it, at the least. */
	u64 count;
	/* Of the items at its end. */
	u64 length;
	bool is_namespace;
	u32 loaded_bytes;
	char loaded[LOADED_BYTES];
};

struct reader {
	const struct process *process;
	struct heap_graph *graph;
	struct python_heap_offsets at;
	const struct python_layout *walker;
	/* The interpreter's own file. Objects in it are not in the heap, and are left out. */
	struct address_range image;
	u64 type_of_types;
	/* By object: enum object_mark. */
	GByteArray *marks;
	/* By address: struct shape; struct code; struct shared_keys. */
	GHashTable *shapes, *codes, *shared_keys;
	struct shape *last_shape;
	/* The addresses of the names that code mentions, with their ids once those are needed. */
	GHashTable *code_names;
	/* The code objects and their tuples that were searched for those. */
	GHashTable *searched_code;
	/* By a module's name: its file. */
	GHashTable *module_files;
	u32 names_mark, types_mark;
};

#define ADDRESS_KEY(address) GSIZE_TO_POINTER(address)

/* heap.c */

/* The caller then fills in its offsets. */
struct reader py_reader_new(const struct heap_target *target, struct heap_graph *graph);
void py_reader_clear(struct reader *reader);
/* Their u64 addresses. The main one comes first. */
GArray *py_list_interpreters(struct walk *w);
/* sys.modules */
u64 py_modules(struct reader *reader, u64 interpreter);

/* memory.c. What cannot be read is 0. */

static inline u64 py_read(struct reader *reader, u64 address, u32 bytes)
{
	return process_read_number(reader->process, address, bytes);
}
static inline u64 py_word(struct reader *reader, u64 address)
{
	return py_read(reader, address, WORD);
}
/* The bytes of so many items, or 0 if no such stretch of memory begins at the address. */
u64 py_extent(const struct reader *reader, u64 address, u64 count, u64 item_bytes);
/* NULL unless a live object is there. count may be NULL. */
struct shape *py_identify(struct reader *reader, u64 address, u64 *count);
/* The same, but stricter, for a word that may point to anything. */
struct shape *py_recognise(struct reader *reader, u64 word);
/* Whether a live object is there, whose type has this flag. */
bool py_is(struct reader *reader, u64 address, u64 flag);
bool py_load(struct reader *reader, u64 address, struct object *out);
static inline u64 py_field(struct reader *reader, const struct object *object, u64 offset)
{
	u64 word;

	if (offset >= LOADED_BYTES || offset + WORD > object->loaded_bytes)
		return py_word(reader, object->address + offset);
	memcpy(&word, object->loaded + offset, WORD);
	return word;
}
/* Both give 0 for what is not a tuple, or has no such item. */
u64 py_tuple_length(struct reader *reader, u64 tuple);
u64 py_tuple_item(struct reader *reader, u64 tuple, u64 index);

/* references.c */

/* Adds it to the graph, unless it is in the interpreter's image. */
u32 py_object(struct reader *reader, u64 address);
/* An object's enum object_mark. The pointer lasts until the next call. */
u8 *py_marks(struct reader *reader, u32 object);
void py_mark(struct reader *reader, u64 address, enum object_mark mark);
/* From the object that is being described. */
void py_refer(struct reader *reader, u64 address, u32 name);
void py_refer_field(struct reader *reader, const struct object *object, u32 offset,
		    const char *name);
/* To so many words, which are a number of words apart. */
void py_refer_array(struct reader *reader, u64 address, u64 count, u32 stride);
/* Only if a live object is there. */
void py_guess(struct reader *reader, u64 address, enum heap_hold hold);
void py_guess_array(struct reader *reader, u64 address, u64 count, enum heap_hold hold);
/* False if it is no object, or the program has it as a root already. */
bool py_add_root(struct reader *reader, u64 address, u32 name, enum heap_hold hold);

/* names.c */

/* In UTF-8, for g_free. NULL if it is not a string, or is too long for a name. */
char *py_text(struct reader *reader, u64 address);
char *py_c_text(struct reader *reader, u64 address);
bool py_is_interned(struct reader *reader, u64 string);
u32 py_name(struct reader *reader, const char *text);
u32 py_mark_name(struct reader *reader, const char *text);
/* Notes the names that a code object mentions, and those within it. */
void py_note_code(struct reader *reader, u64 code);
/* HEAP_NONE unless code mentions the key: any other may be the program's data. */
u32 py_attribute_name(struct reader *reader, u64 key);
u64 py_measure_string(struct reader *reader, const struct object *object);

/* shapes.c */

/* NULL if no type is there. */
struct shape *py_shape(struct reader *reader, u64 type);
void py_shape_free(gpointer shape);
/* As repr spells it, for g_free; or NULL. It sets the file, if that is known. */
char *py_spell_type(struct reader *reader, const struct shape *shape, const char **file);
/* Sets what describing its objects needs. */
void py_complete_shape(struct reader *reader, struct shape *shape);
/* Makes roots of what a type that is not a class refers to. */
void py_hold_static_type(struct reader *reader, u64 type);
u64 py_measure_type(struct reader *reader, const struct object *object);
void py_follow_type(struct reader *reader, const struct object *object);

/* kinds.c: NULL if the type of that name is not known. */
const struct kind *py_kind(const char *type);

/* dicts.c */

/* The entries of a dict that are in use, in order. */
struct entries {
	u64 key, value;
	/* The rest is private. */
	struct reader *reader;
	u64 table, values, count, next;
	u32 entry_words, at;
	u64 block[BLOCK_WORDS];
};

/* What is not a dict has none. */
void py_entries_begin(struct entries *entries, struct reader *reader, u64 dict);
bool py_entries_next(struct entries *entries);
u64 py_lookup(struct reader *reader, u64 dict, const char *key);
u64 py_attribute(struct reader *reader, u64 instance, const char *name);
u64 py_measure_dict(struct reader *reader, const struct object *object);
void py_follow_dict(struct reader *reader, const struct object *object);
u64 py_measure_ordered_dict(struct reader *reader, const struct object *object);
void py_follow_ordered_dict(struct reader *reader, const struct object *object);
u64 py_measure_keys(struct reader *reader, u64 keys);
void py_follow_keys(struct reader *reader, u64 keys);

/* Where an instance has its variables: in a dict, in values of its own, or both. */
struct attributes {
	u64 dict, values, count;
	/* Of the values. */
	u64 bytes;
};

struct attributes py_find_attributes(struct reader *reader, const struct object *object);
void py_follow_attributes(struct reader *reader, const struct object *object,
			  const struct attributes *attributes);

/* frames.c */

void py_code_free(gpointer pointer);
void py_follow_function(struct reader *reader, const struct object *object);
u64 py_measure_frame(struct reader *reader, const struct object *object);
void py_follow_frame(struct reader *reader, const struct object *object);
u64 py_measure_generator(struct reader *reader, const struct object *object);
void py_follow_generator(struct reader *reader, const struct object *object);
/* The frame of a generator or coroutine. 0 if it has ended. */
u64 py_generator_frame(struct reader *reader, u64 generator);
/* What a suspended frame is delegating to, if it is; else anything, or 0. */
u64 py_frame_delegate(struct reader *reader, u64 frame);
/* The value of its first variable, if that is called self; or 0. */
u64 py_frame_self(struct reader *reader, u64 frame);
/* Makes roots of the variables of a frame that a thread is in. */
void py_hold_frame(struct reader *reader, u64 frame, u32 thread);

/* tracked.c and pages.c: add the containers that the collector knows. */

void py_list_generations(struct reader *reader, u64 interpreter);
/* Those that are linked to this one, which a break in a list has hidden. */
void py_list_neighbours(struct reader *reader, u64 container);
/* False if it was listed before. */
bool py_list_container(struct reader *reader, u64 address, const struct shape *shape);
/* Of a free-threaded build. The object is any that is in its heap. */
void py_list_pages(struct reader *reader, u64 object);

/* modules.c, threads.c and statics.c: the roots. */

void py_hold_modules(struct reader *reader, u64 interpreter);
void py_hold_threads(struct reader *reader, u64 interpreter);
/* The lowest 64 bits of an int. */
u64 py_int(struct reader *reader, u64 address);
void py_search_statics(struct reader *reader, struct address_range range);

/* objects.c: describes every object in the graph, and all that they lead to. */
void py_describe_all(struct reader *reader);
