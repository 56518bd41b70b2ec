/* What the parts of the reader of Perl's heap share. A value is an SV, of any type. */
#pragma once

#include <string.h>

#include "runtime/heap.h"
#include "runtime/perl/heap/layout.h"
#include "runtime/perl/perl.h"

enum {
	WORD = sizeof(u64),
	/* No body or other record that is read whole is longer. */
	RECORD_BYTES = 256,
	BLOCK_WORDS = 512,
	KEY_CACHE_SLOTS = 1 << 12,
};

struct value {
	u64 address, body, content;
	u32 count, flags, type;
};

/* Bytes of the target. Those that could not be read are zeros. */
struct record {
	u8 bytes[RECORD_BYTES];
};

struct interpreter {
	/* 0 in a build that has only one, whose variables are globals. */
	u64 address;
	struct perl_variables variables;
	/* The threads module's record of it, or 0. */
	u64 thread_record;
	/* The marks above its stacks and, unless it is the main one, above its other roots. */
	u32 thread_name, parent_name;
	/* Its values are the objects from first to last. */
	u32 first, last;
	/* Its part of the reader's subs. */
	u32 first_sub, sub_count;
	u64 main_sub, main_code;
	const char *main_path;
};

struct package {
	u32 name;
	/* The symbol table leads to it. */
	bool is_listed;
	/* NULL until it is needed: u32 names by index, if it is a class with fields. */
	GArray *fields;
};

struct reference {
	u32 object;
	u32 name : 30, hold : 2;
};

struct reader {
	const struct heap_target *target;
	const struct perl_heap_offsets *at;
	const struct perl_offsets *walker_at;
	struct heap_graph *graph;
	u32 interpreter_bytes;
	GArray *interpreters;
	/* The u64 addresses of subs and formats. */
	GArray *subs;
	/* The one being read. */
	struct interpreter *interpreter;
	/* Objects after this one are not values. */
	u32 last_value;

	/* Of the object that is about to be described. */
	GArray *references;
	u64 bytes;

	/* Names: of unblessed values by type, and others that are often needed. */
	u32 type_names[VALUE_OBJECT + 1];
	u32 reference_name, version_name, pad_name, code_name, tie_name, magic_name;
	GRegex *library_folders;
	GStringChunk *texts;
	/* By address: struct package of a stash, and struct pad_names of a list of them. */
	GHashTable *packages, *pad_names;
	/* The addresses of the globs and subs that the symbol table leads to. */
	GHashTable *listed;
	/* Texts that the program's code spells out, and that may therefore be shown as keys. */
	GHashTable *identifiers;

	struct {
		u64 key;
		u32 name;
	} key_names[KEY_CACHE_SLOTS];
};

static inline u64 word_at(const void *bytes, size_t offset)
{
	u64 word;

	return *(u64 *)memcpy(&word, (const u8 *)bytes + offset, sizeof(word));
}

static inline u32 half_at(const void *bytes, size_t offset)
{
	u32 half;

	return *(u32 *)memcpy(&half, (const u8 *)bytes + offset, sizeof(half));
}

/* memory.c */

/* On failure the buffer is zeros. */
bool perl_heap_bytes(const struct reader *reader, u64 address, void *buffer, size_t size);
u64 perl_heap_word(const struct reader *reader, u64 address);
/* Appends u64 words as far as they can be read, and gives their number. */
u64 perl_heap_words(const struct reader *reader, u64 address, u64 count, GArray *words);
/* False if it is free, or is no value. */
bool perl_heap_value(const struct reader *reader, u64 address, struct value *value);
/* The object of the live value at an address, or HEAP_NONE. */
u32 perl_heap_find(const struct reader *reader, u64 address);
/* Each gives UTF-8, or NULL: of so many bytes, and of a HEK. The caller frees it. */
char *perl_heap_text(const struct reader *reader, u64 address, u64 length, bool is_utf8);
char *perl_heap_key_text(const struct reader *reader, u64 key);
/* The path in a C string, which lasts as long as the reader; NULL if it is of no file. */
const char *perl_heap_path(const struct reader *reader, u64 address);
u32 perl_heap_mark(const struct reader *reader, const char *text, u32 parent);

/* These gather the references of the next object. The second is for a word that may be none. */
void perl_heap_refer(struct reader *reader, u64 address, u32 name, enum heap_hold hold);
void perl_heap_guess(struct reader *reader, u64 word);
void perl_heap_guess_all(struct reader *reader, u64 address, u64 count);
/* Describes an object with the bytes and references that were gathered. */
void perl_heap_finish(struct reader *reader, u32 object, u32 class_name, u32 count);

/* interpreters.c */

/* Fills in the reader's list, and adds an object for each live value. */
bool perl_heap_find_interpreters(struct reader *reader, GError **error);
/* Appends the u64 words of the interpreter's variables. */
void perl_heap_interpreter_words(const struct reader *reader, const struct interpreter *interpreter,
				 GArray *words);

/* roots.c */

void perl_heap_add_variable(const struct reader *reader, u64 address, u32 name,
			    enum heap_hold hold);
/* What the interpreter itself and its stacks hold. It also finds the main program. */
void perl_heap_add_own_roots(struct reader *reader);

/* packages.c */

void perl_heap_add_package_roots(struct reader *reader);
struct package *perl_heap_package(struct reader *reader, u64 stash);
void perl_heap_free_package(gpointer package);
void perl_heap_gather_glob(struct reader *reader, const struct value *glob);
void perl_heap_gather_fields(struct reader *reader, const struct record *body);

/* values.c */

void perl_heap_name_types(struct reader *reader);
void perl_heap_describe(struct reader *reader, u32 object, const struct value *value);

/* hashes.c */

struct entry {
	u64 key, value;
};

/* Appends each struct entry of a hash. */
void perl_heap_list_entries(const struct reader *reader, u64 hash, GArray *entries);
/* The address of a hash's xpvhv_aux, or 0. */
u64 perl_heap_hash_extra(const struct reader *reader, const struct value *hash);
/* A HEK's bytes, divided among its users. */
u64 perl_heap_key_share(const struct reader *reader, u64 key);
void perl_heap_gather_hash(struct reader *reader, const struct value *hash,
			   const struct record *body);

/* subs.c */

/* Describes a sub's pads and code, and adds the roots among its variables. */
void perl_heap_describe_pads(struct reader *reader, const struct value *value);
void perl_heap_gather_sub(struct reader *reader, const struct value *value,
			  const struct record *body);
/* The line of a sub's first statement, or 0. */
u32 perl_heap_sub_line(const struct reader *reader, u64 sub);

/* ops.c */

/* The object of the slabs that hold this op, or HEAP_NONE. */
u32 perl_heap_code(const struct reader *reader, u64 op);
/* pad holds the u64 addresses of a pad of the sub, where a build with threads has its constants. */
void perl_heap_describe_code(struct reader *reader, u64 op, const GArray *pad);
/* Takes a constant for an identifier if Perl has made a key of it. */
void perl_heap_note_constant(struct reader *reader, u64 address);
void perl_heap_note_identifier(struct reader *reader, const char *text);
