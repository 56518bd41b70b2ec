/*
 * What the parts of the heap's reader share. Every slot in use is described, page by page, and the
 * graph leaves out what no root leads to. Nothing that is read is trusted.
 */
#pragma once

#include <string.h>

#include "runtime/heap.h"
#include "runtime/ruby/heap/layout.h"
#include "walk/ruby/ruby.h"

/* Those that the walker has no use for. */
enum {
	TYPE_OBJECT = 0x01,
	TYPE_REGEXP = 0x06,
	TYPE_HASH = 0x08,
	TYPE_STRUCT = 0x09,
	TYPE_BIGNUM = 0x0a,
	TYPE_FILE = 0x0b,
	TYPE_MATCH = 0x0d,
	TYPE_COMPLEX = 0x0e,
	TYPE_RATIONAL = 0x0f,
	TYPE_SYMBOL = 0x14,
	TYPE_INTERNAL = 0x1a,
	TYPE_INCLUDED_MODULE = 0x1c, /* RUBY_T_ICLASS */

	INTERNAL_ENV = 0x001a,
	/* Before VARIABLES_IN_FIELDS, the same number is a constant's cache. */
	INTERNAL_FIELDS = 0xd01a,
};

enum {
	WORD = sizeof(u64),
	SMALLEST_SLOT = 40,
	LARGEST_SLOT = 1024,
	/* Where an object's own members begin, after its flags and class. */
	OBJECT_BODY = 16,
	DATA_POINTER = 32,  /* RData.data */
	SYMBOL_STRING = 24, /* RSymbol.fstr */
	/* In a control frame; and from an environment's ep. */
	FRAME_SP = 8,
	FRAME_SELF = 24,
	EP_METHOD = -16,
};

#define ANY_TYPE UINT32_MAX
#define STRING_OUTSIDE USER_FLAG(1) /* RSTRING_NOEMBED */

/* Classes that are not the program's, and marks. */
struct own_names {
	u32 code, method, scope, call_cache, internal, variables, included_module, singleton_class;
	u32 hidden_array, hidden_hash, hidden_string, hidden_other, no_class;
	u32 self, runtime, unknown, main_thread;
};

struct reader {
	const struct heap_target *target;
	const struct process *process;
	const struct ruby_layout *walker;
	const struct ruby_heap_layout *at;
	struct heap_graph *graph;
	struct own_names names;

	u64 vm, objspace, object_class, shapes;
	/* How far an execution context lies into its fiber. */
	u64 context_in_fiber;
	bool has_block_sizes;
	/* The buffer of some object could not be read. */
	bool has_lost_buffers;

	/* struct page, in order; and each by its address. */
	GPtrArray *pages;
	GHashTable *page_at;
	/* By object: where the variables are of one that has no room for them. */
	GHashTable *generic_variables;

	/* What was worked out before: by ID, by class, by shape or class, and by C type. */
	GHashTable *ids, *classes, *variable_names, *wrapper_types;
	GStringChunk *id_texts;
	/* The execution contexts of living threads, which are roots. */
	GHashTable *rooted_contexts;
	/* By block of native memory, the object that it was searched for; and those that paid. */
	GHashTable *block_owners, *holding_owners;
	u64 native_bytes_searched;
};

struct object {
	u64 address, flags;
	u32 id;
	/* At least SMALLEST_SLOT. */
	u32 slot_bytes;
	const u8 *slot;
};

/* How values are held: by the object that was described last, or as roots. */
struct hold {
	enum heap_hold kind;
	u32 name;
	bool is_root;
};

#define BY_PROGRAM ((struct hold){ HOLD_OF_PROGRAM })
#define BY_RUNTIME ((struct hold){ HOLD_OF_RUNTIME })
#define BY_NAME(name) ((struct hold){ HOLD_OF_PROGRAM, name })
#define AS_ROOT(kind, name) ((struct hold){ kind, name, true })

/* Not nil, a Fixnum or the like. */
static inline bool is_pointer(u64 value)
{
	return value >= PAGE_BYTES && value % WORD == 0;
}

/* These give 0 for what cannot be read. */
static inline u64 number_at(const struct reader *r, u64 address, u32 bytes)
{
	return process_read_number(r->process, address, bytes);
}

/* For the layout's offsets in the VM and in a ractor, which all come after two mutexes. */
static inline u64 past_mutexes(const struct reader *r, u32 offset)
{
	return offset + 2 * r->walker->traits.mutex_growth;
}

static inline u64 word_at(const struct reader *r, u64 address)
{
	return number_at(r, address, WORD);
}

static inline u64 flags_of(const struct reader *r, u64 value)
{
	return is_pointer(value) ? word_at(r, value) : 0;
}

static inline u32 type_of(const struct reader *r, u64 value)
{
	return flags_of(r, value) & TYPE_MASK;
}

static inline u64 member(const struct object *object, u32 offset)
{
	u64 value = 0;

	if (offset + WORD <= object->slot_bytes)
		memcpy(&value, object->slot + offset, WORD);
	return value;
}

static inline u64 flag_field(u64 flags, u64 mask)
{
	return (flags & mask) >> __builtin_ctzll(mask);
}

static inline void *find_at(GHashTable *table, u64 key)
{
	return g_hash_table_lookup(table, GSIZE_TO_POINTER(key));
}

/* heap.c. Its layout is NULL if the version is not known. */

struct reader ruby_new_reader(const struct heap_target *target, struct heap_graph *graph);
void ruby_clear_reader(struct reader *r);

/* tables.c: arrays of records in the target. */

enum {
	RECORD_BUFFER_WORDS = 384
};

/* The words of a record of an st_table, and of an rb_id_table. */
enum {
	ENTRY_HASH,
	ENTRY_KEY,
	ENTRY_VALUE,
	ENTRY_WORDS,
};

enum {
	ITEM_SERIAL,
	ITEM_VALUE,
	ITEM_WORDS,
};

enum record_kind {
	RECORDS_PLAIN,
	/* The keys and values of a small Hash. */
	RECORDS_PAIRED,
	RECORDS_HASHED,
	RECORDS_BY_ID,
};

struct span {
	u64 address, count;
	/* In each record. */
	u32 words;
	enum record_kind kind;
	/* Of the memory behind a table, less its header. */
	u64 bytes;
};

struct records {
	struct span left;
	u32 next, filled;
	u64 buffer[RECORD_BUFFER_WORDS];
};

#define WORDS_AT(address, count) ((struct span){ address, count, 1 })
#define FOR_RECORDS(record, reader, records, span)                                                 \
	for (const u64 *record = ruby_first_record(reader, records, span); record;                 \
	     record = ruby_next_record(reader, records))

/* A linked list. It ends where a damaged one comes round again. */
#define FOR_NODES(node, reader, first, next_offset)                                                \
	for (u64 node = (first), mark = 0, steps = 1; is_pointer(node) && node != mark;            \
	     mark = steps & (steps - 1) ? mark : node, steps++,                                    \
		 node = word_at(reader, node + (next_offset)))

enum {
	TABLE_BYTES = 56 /* st_table */
};

/* Each is empty unless the table makes sense. */
struct span ruby_table(const struct reader *r, u64 table);
struct span ruby_set_table(const struct reader *r, u64 table);
struct span ruby_id_table(const struct reader *r, u64 table);
/* They pass over the vacant records of a table, and give NULL at the end. */
const u64 *ruby_first_record(const struct reader *r, struct records *records, struct span span);
const u64 *ruby_next_record(const struct reader *r, struct records *records);
u64 ruby_id_of_item(const u64 *item);

/* pages.c */

void ruby_find_pages(struct reader *r);
void ruby_find_pages_in(struct reader *r, struct address_range range);
typedef void visit_object(struct reader *r, struct object *object, void *context);
/* Those that are in use and not dead, with no id. The types have a bit each. */
void ruby_each_object(struct reader *r, u32 types, visit_object *visit, void *context);
/* False if a reference led to no object, as it may in a copy of a process that ran on. */
bool ruby_describe_pages(struct reader *r);
/* Whether it is a slot in use, which the last collection has not found dead. */
bool ruby_is_object(const struct reader *r, u64 word);

/* hidden.c */

/* Keeps the old objects that only an object too new for the copy may have led to. */
void ruby_root_hidden(struct reader *r);

/* references.c. A guess is a word that need not be a value at all. */

void ruby_hold(struct reader *r, u64 value, struct hold hold);
bool ruby_hold_guess(struct reader *r, u64 word, struct hold hold);
/* The words of each record from this one on. */
void ruby_hold_all(struct reader *r, struct span span, u32 first_word, struct hold hold);
/* It has been moved since its object was copied, or the object is damaged. */
void ruby_lose_buffer(struct reader *r, u64 references);
void ruby_hold_guesses(struct reader *r, u64 address, u64 bytes, struct hold hold);

/* names.c */

struct id_name {
	/* HEAP_NONE if it has no text. */
	u32 name;
	const char *text;
};

struct class_facts {
	/* What its instances are counted as. */
	u32 name;
	/* The nearest that is neither a singleton nor an included module. */
	u64 real_class;
	/* It has a root of its own. */
	bool is_rooted;
	/* NULL until a Struct needs them: the u32 names of its members. */
	GArray *members;
};

/* NULL unless it is a string. For names only, and the caller's to free. */
char *ruby_text(const struct reader *r, u64 string);
const struct id_name *ruby_id_name(struct reader *r, u64 id);
/* NULL unless it is a Symbol. The caller frees it. */
char *ruby_symbol_text(struct reader *r, u64 symbol);
/* NULL if it has none. The caller frees it. */
char *ruby_class_path(struct reader *r, u64 klass);
struct class_facts *ruby_class_facts(struct reader *r, u64 klass);
void ruby_free_class_facts(void *facts);
const GArray *ruby_struct_members(struct reader *r, u64 klass);
void ruby_add_own_names(struct reader *r);
u32 ruby_add_mark(struct reader *r, const char *text, u32 parent);
/* The same name, shown below another. */
u32 ruby_name_below(struct reader *r, u32 parent, const char *text);

/* variables.c: instance variables. */

struct variables {
	/* Either plain values, or a table by ID. */
	struct span span;
	/* NULL, or the struct id_name of each plain value. */
	const GPtrArray *names;
};

typedef void visit_variable(struct reader *r, const struct id_name *name, u64 value, void *context);

/* Of a plain object, or of an imemo_fields. */
struct variables ruby_own_variables(struct reader *r, const struct object *object);
struct variables ruby_class_variables(struct reader *r, u64 klass);
/* Of any other type, such as a String. */
struct variables ruby_generic_variables(struct reader *r, const struct object *object);
/* Under VARIABLES_IN_FIELDS: the object that has them instead, or 0. */
u64 ruby_fields_of(struct reader *r, const struct object *object);
void ruby_each_variable(struct reader *r, const struct variables *variables, visit_variable *visit,
			void *context);
void ruby_hold_variables(struct reader *r, const struct variables *variables);
/* 0 if there is none of that name. */
u64 ruby_find_variable(struct reader *r, const struct variables *variables, const char *name);

/* objects.c */

/* It borrows the buffer. False if that is no object. */
bool ruby_read_object(const struct reader *r, u64 address, u8 buffer[SMALLEST_SLOT],
		      struct object *object);
void ruby_describe(struct reader *r, const struct object *object);
/* With the bytes that it has outside its slot. It holds its class and generic variables. */
void ruby_begin_object(struct reader *r, const struct object *object, u64 bytes);
struct span ruby_array_items(const struct reader *r, const struct object *array);
struct span ruby_struct_items(const struct reader *r, const struct object *object);
/* A key is the last word but one of each record, and its value the last. */
struct span ruby_hash_pairs(const struct reader *r, const struct object *hash);

/* classes.c */

/* What the offsets of the layout's klass are from. */
u64 ruby_class_base(const struct reader *r, u64 klass);
void ruby_describe_class(struct reader *r, const struct object *klass);
bool ruby_root_constants(struct reader *r, GError **error);

/* code.c */

void ruby_describe_internal(struct reader *r, const struct object *object);
/* As a frame of it is called, below the parent. The method may be 0. */
u32 ruby_name_code(struct reader *r, u64 iseq, u64 method, u32 parent);
/* Each is held under its own name, which is shown below the hold's. */
void ruby_hold_locals(struct reader *r, u64 iseq, u64 ep, struct hold hold);
/* The object that an environment has become, if a closure has captured it. */
bool ruby_hold_scope(struct reader *r, u64 ep, struct hold hold);

/* wrappers.c: T_DATA. */

void ruby_describe_wrapper(struct reader *r, const struct object *object);
/* Its rb_fiber_t, or 0 if it is no Fiber. */
u64 ruby_unwrap_fiber(struct reader *r, const struct object *object);

/* native.c: what malloc has handed out. */

/* 0 if it is not known to be the start of a block. */
u64 ruby_block_bytes(const struct reader *r, u64 address);
void ruby_probe_allocator(struct reader *r);
/* No search will enter it. The VM's own structures lead to everything, weak tables too. */
void ruby_bar_block(struct reader *r, u64 address);
/* Holds the objects that the structure names, and those of all the blocks that it leads to. */
void ruby_search_native(struct reader *r, u32 owner, u64 address, u64 bytes);

/* threads.c */

/* Sets the reader's context_in_fiber. */
bool ruby_measure_fibers(struct reader *r, GError **error);
bool ruby_root_threads(struct reader *r, GError **error);
void ruby_hold_thread(struct reader *r, u64 thread);
void ruby_hold_fiber(struct reader *r, u64 fiber);

/* statics.c: variables of the interpreter that no symbol names. */

bool ruby_find_shapes(struct reader *r, GError **error);
bool ruby_find_generic_variables(struct reader *r, GError **error);
bool ruby_root_globals(struct reader *r, GError **error);
void ruby_root_runtime(struct reader *r);
