/* Where one version of CPython keeps what the heap reader needs, beyond what the walker does. */
#pragma once

#include "runtime/heap.h"

/* offsets.py has CPython's name for each. One that a version lacks is 0. */
struct python_heap_offsets {
	/* 100 * major + minor. */
	u32 version;

	/* From 3.13, a row says where in _Py_DebugOffsets each build keeps these four. */
	u32 interpreter_bytes, interpreter_modules, interpreter_gc;
	/* This, and the collector's others, count from interpreter_gc. */
	u32 interpreter_collecting;
	/* The statistics of the oldest generation. From 3.15 they are behind a pointer. */
	u32 gc_statistics, gc_oldest, gc_oldest_bytes;
	u32 thread_dict, thread_context, thread_exception;

	/* With the GIL: the heads of the collector's lists, and the link before each container. */
	u32 gc_young, gc_middle, gc_old, gc_permanent, link_bytes;

	/* Free-threaded: an object's header, and mimalloc's structures. */
	u32 object_gc_bits, object_local_count, object_shared_count;
	u32 segment_alignment, segment_cookie, segment_slice_count, segment_slices, slice_bytes;
	u32 page_bytes, page_slice_count, page_capacity, page_used, page_block_bytes, page_tag_bit;
	u32 tag_of_containers, tag_of_managed;

	u32 object_bytes, object_length;
	u32 type_name, type_basic_size, type_item_size, type_flags, type_weak_list, type_members;
	u32 type_base, type_dict, type_bases, type_dict_offset, type_mro, type_subclasses;
	/* A class is a type that was made at run time. */
	u32 class_name, class_qualified_name, class_slots, class_keys, class_module;
	u32 module_dict, module_state, module_state_bytes, module_definition;
	u32 definition_state_bytes;

	u32 dict_used, dict_keys, dict_values;
	/* From 3.11 keys_size holds a logarithm, as keys_index_bits does. */
	u32 keys_size, keys_index_bits, keys_kind, keys_usable, keys_count, keys_indices;
	/* The flags of a type whose objects have two words before them, and how far back. */
	u32 managed_flags, managed_dict, managed_values;
	u32 values_embedded, values_valid, values_items;

	u32 tuple_items, list_items, list_room, set_mask, set_table, set_small_table;
	u32 bytearray_buffer, bytearray_room, bytearray_bytes, string_utf8_length, weak_callback;
	u32 exception_arguments, exception_traceback, exception_context, exception_cause;
	u32 variable_name, variable_default;
	u32 deque_first_block, deque_first_index;
	u32 array_items, array_room, array_format, format_item_bytes;
	u32 queue_first, queue_items, queue_room, queue_count;
	u32 text_buffer_text, text_buffer_room, text_buffer_writer;
	u32 ndarray_data, ndarray_rank, ndarray_lengths, ndarray_strides, ndarray_base;
	u32 ndarray_format, ndarray_flags, ndarray_format_code;

	u32 function_code, function_closure, function_defaults, function_keyword_defaults;
	u32 code_constants, code_names, code_argument_count, code_stack_size;
	/* A frame's slots are named by these in turn. From 3.11 the first has them all. */
	u32 code_locals, code_cells, code_free_variables;
	/* Up to 3.10 a frame is its frame object. */
	u32 frame_slots, frame_locals, frame_globals, frame_function, frame_object, frame_owner;
	/* A version has one of these to say how many slots are in use. */
	u32 frame_top, frame_stack_depth, frame_slot_count;
	u32 frame_object_back, frame_object_trace, frame_object_frame, owner_frame_object;
	u32 generator_name, generator_qualified_name, generator_code, generator_frame_object;
	u32 generator_exception, generator_traceback, generator_frame, generator_state,
		state_cleared;
};

bool python_heap_offsets(const struct heap_target *target, struct python_heap_offsets *out,
			 GError **error);
