/* Where a minor version of Ruby keeps what only the heap's reader needs. 0 is what it lacks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "types.h"

/* RUBY_FL_USERn */
#define USER_FLAG(n) (UINT64_C(1) << (12 + (n)))

enum ruby_variable_store {
	/* A class has a table from names to places in its instances. */
	VARIABLES_BY_CLASS,
	VARIABLES_BY_SHAPE,
	/* Also by shape, but all except a plain object keep them in an imemo_fields. */
	VARIABLES_IN_FIELDS,
};

/* rb_shape_t. An object with too many shapes has either that type or that bit in its id. */
struct ruby_shape_layout {
	u32 bytes, parent, count, capacity, count_bytes, type;
	u32 id_mask, complex_type, complex_bit;
};

struct ruby_heap_layout {
	/* 301 for 3.1. */
	u32 version;
	enum ruby_variable_store variables;

	/* How a page is aligned, and then struct heap_page. */
	struct {
		u32 bytes, flags, start, mark_bits;
	} page;

	struct {
		u64 shared_string, shared_array, array_is_root, array_length, struct_length;
		/* Only one of these two is known to a version. */
		u64 variables_inside, variables_outside;
		u64 has_generic_variables, is_typed_data;
		/* A class that has it is followed by a table of what each Ruby::Box made of it. */
		u64 has_boxes;
	} flag;

	/* The slot holds the table itself, and not a pointer to it. */
	struct {
		u32 default_value, table;
		bool is_in_slot;
	} hash;

	/* All but super are from the extension, if there is one. */
	struct {
		u32 bytes, super, variables, variable_places, methods, constants, callable_methods;
	} klass;

	struct ruby_shape_layout shape;

	/* rb_iseq_constant_body. The walker's own offset of local_iseq must be this one. */
	struct {
		u32 bytes, local_iseq, locals, local_count, catch_table;
		u32 caches, cache_counts, cache_kinds, calls, call_count;
	} body;

	/* rb_execution_context_t. Its references to objects end with errinfo. */
	struct {
		u32 locals, storage, exception, native_stack;
	} ec;

	struct {
		u32 marked_objects, registered_addresses, boxes;
	} vm;

	/* How far the registered addresses lie after objspace's count, if they are not the VM's. */
	u32 registered_after_count;
	/* vmlr_node, where the walker does not know it; and how far after that its locals lie. */
	u32 ractor_node, ractor_locals_after_node;
	/* Qundef, which is the key of a deleted pair. */
	u32 undefined;
	/* RTypedData.type; and the flags of an imemo_constcache. */
	u32 data_type, constant_cache_type;
};

/* NULL if it is not known. */
const struct ruby_heap_layout *ruby_heap_layout_for(const char *version);
