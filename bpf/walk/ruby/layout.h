/* Where one build of CRuby keeps what the walker reads. */
#pragma once

#include "code.h"

/* Where a class keeps its name, and a singleton class its object. */
enum ruby_class_names {
	/* In hidden instance variables: in a hash table (3.1), or found through shapes (3.2). */
	RUBY_NAMES_IN_TABLE = 1 << 0,
	RUBY_NAMES_IN_SHAPES = 1 << 1,
	RUBY_NAMES_IN_FIELDS = 1 << 2,
	RUBY_SINCE_3_3 = RUBY_NAMES_IN_FIELDS,
	RUBY_ANY = 0xff,
};

/*
 * X(field, the versions that have it, Ruby's structure, the member). An empty member stands for
 * the structure's size, and | separates the names that a member has had.
 */
#define RUBY_OFFSETS(X)                                                                            \
	X(ec_stack, RUBY_ANY, "rb_execution_context_struct", "vm_stack")                           \
	X(ec_stack_words, RUBY_ANY, "rb_execution_context_struct", "vm_stack_size")                \
	X(ec_frame, RUBY_ANY, "rb_execution_context_struct", "cfp")                                \
	X(ec_thread, RUBY_ANY, "rb_execution_context_struct", "thread_ptr")                        \
	X(frame_size, RUBY_ANY, "rb_control_frame_struct", "")                                     \
	X(frame_pc, RUBY_ANY, "rb_control_frame_struct", "pc")                                     \
	X(frame_iseq, RUBY_ANY, "rb_control_frame_struct", "iseq")                                 \
	X(frame_env, RUBY_ANY, "rb_control_frame_struct", "ep")                                    \
	X(iseq_body, RUBY_ANY, "rb_iseq_struct", "body")                                           \
	X(body_type, RUBY_ANY, "rb_iseq_constant_body", "type")                                    \
	X(body_code_words, RUBY_ANY, "rb_iseq_constant_body", "iseq_size")                         \
	X(body_code, RUBY_ANY, "rb_iseq_constant_body", "iseq_encoded")                            \
	X(body_path, RUBY_ANY, "rb_iseq_constant_body", "location.pathobj")                        \
	X(body_base_label, RUBY_ANY, "rb_iseq_constant_body", "location.base_label")               \
	X(body_label, RUBY_ANY, "rb_iseq_constant_body", "location.label")                         \
	X(body_first_line, RUBY_ANY, "rb_iseq_constant_body", "location.first_lineno")             \
	X(body_lines, RUBY_ANY, "rb_iseq_constant_body", "insns_info.body")                        \
	X(body_line_count, RUBY_ANY, "rb_iseq_constant_body", "insns_info.size")                   \
	X(body_line_index, RUBY_ANY, "rb_iseq_constant_body", "insns_info.succ_index_table")       \
	X(body_parent_iseq, RUBY_ANY, "rb_iseq_constant_body", "parent_iseq")                      \
	X(body_local_iseq, RUBY_ANY, "rb_iseq_constant_body", "local_iseq")                        \
	X(line_entry_size, RUBY_ANY, "iseq_insn_info_entry", "")                                   \
	X(method_definition, RUBY_ANY, "rb_callable_method_entry_struct", "def")                   \
	X(method_owner, RUBY_ANY, "rb_callable_method_entry_struct", "owner")                      \
	X(definition_function, RUBY_ANY, "rb_method_definition_struct", "body.cfunc.func")         \
	X(definition_id, RUBY_ANY, "rb_method_definition_struct", "original_id")                   \
	X(string_length, RUBY_ANY, "RString", "len|as.heap.len")                                   \
	X(string_pointer, RUBY_ANY, "RString", "as.heap.ptr")                                      \
	X(string_embedded, RUBY_ANY, "RString", "as.embed.ary")                                    \
	X(thread_ractor, RUBY_ANY, "rb_thread_struct", "ractor")                                   \
	X(thread_vm, RUBY_ANY, "rb_thread_struct", "vm")                                           \
	X(thread_ec, RUBY_ANY, "rb_thread_struct", "ec")                                           \
	X(thread_name, RUBY_ANY, "rb_thread_struct", "name")                                       \
	X(thread_native, RUBY_SINCE_3_3, "rb_thread_struct", "nt")                                 \
	X(vm_ractors, RUBY_ANY, "rb_vm_struct", "ractor.set")                                      \
	X(ractor_threads, RUBY_ANY, "rb_ractor_struct", "threads.set")                             \
	X(ractor_running_ec, RUBY_ANY, "rb_ractor_struct", "threads.running_ec")                   \
	X(vm_main_thread, RUBY_ANY, "rb_vm_struct", "ractor.main_thread")                          \
	X(vm_lock_owner, RUBY_ANY, "rb_vm_struct", "ractor.sync.lock_owner")                       \
	X(class_extension, RUBY_NAMES_IN_TABLE, "RClass", "ptr")                                   \
	X(extension_variables, RUBY_NAMES_IN_TABLE, "rb_classext_struct", "iv_tbl")                \
	X(class_variables, RUBY_NAMES_IN_SHAPES, "RClass", "")                                     \
	X(vm_shapes, RUBY_NAMES_IN_SHAPES, "rb_vm_struct", "shape_list")                           \
	X(shape_size, RUBY_NAMES_IN_SHAPES, "rb_shape", "")                                        \
	X(shape_name, RUBY_NAMES_IN_SHAPES, "rb_shape", "edge_name")                               \
	X(shape_next_index, RUBY_NAMES_IN_SHAPES, "rb_shape", "next_iv_index")                     \
	X(shape_parent, RUBY_NAMES_IN_SHAPES, "rb_shape", "parent_id")                             \
	X(class_path, RUBY_NAMES_IN_FIELDS, "RClass_and_rb_classext_t", "classext.classpath")      \
	X(class_attached, RUBY_NAMES_IN_FIELDS, "RClass_and_rb_classext_t",                        \
	  "classext.as.singleton_class.attached_object")                                           \
	X(thread_queue_node, RUBY_ANY, "rb_thread_struct",                                         \
	  "sched.node.readyq|native_thread_data.node")                                             \
	X(thread_unblock, RUBY_ANY, "rb_thread_struct", "unblock.func")                            \
	X(thread_blocking_region, RUBY_ANY, "rb_thread_struct", "blocking_region_buffer")          \
	X(thread_mutex, RUBY_ANY, "rb_thread_struct", "locking_mutex")                             \
	X(ractor_gvl, RUBY_ANY, "rb_ractor_struct", "threads.sched|threads.gvl")                   \
	X(ractor_gvl_owner, RUBY_ANY, "rb_ractor_struct",                                          \
	  "threads.sched.running|threads.gvl.owner")                                               \
	X(ractor_gvl_queue, RUBY_SINCE_3_3, "rb_ractor_struct", "threads.sched.readyq")            \
	X(native_id, RUBY_SINCE_3_3, "rb_native_thread", "thread_id")                              \
	X(ractor_node, RUBY_SINCE_3_3, "rb_ractor_struct", "vmlr_node")

struct ruby_offsets {
#define X(field, versions, type, member) u32 field;
	RUBY_OFFSETS(X)
#undef X
};

/* How a backtrace shows the core methods that are written in Ruby, in <internal:...> files. */
enum ruby_builtins {
	RUBY_BUILTINS_IN_PLACE,
	/* Those that stand in for a C function when YJIT is on pass for that function. */
	RUBY_BUILTINS_REPLACE_C,
	/* All pass for C functions, and what core methods they call is left out. */
	RUBY_BUILTINS_OPAQUE,
};

/* How a minor version behaves, where no offset says it. */
struct ruby_traits {
	u32 class_names;
	/* Bits of an object's flags: a singleton class; an object that only a major GC frees. */
	u32 singleton_flag;
	u32 old_flags;
	/* The flag bits that hold an embedded string's length; 0 if a field holds it. */
	u32 embedded_length_flags;
	/* How far first_lineno is shifted left: 1 where it is a Fixnum. */
	u32 first_line_shift;
	/*
	 * A rescue or ensure clause shows in a backtrace as its method, not as a frame below it. It
	 * and an eval have no label of their own.
	 */
	u32 folds_rescue;
	u32 builtins; /* enum ruby_builtins */
	/* A Mutex knows its owner by a serial number, and not by the fiber's address. */
	u32 has_fiber_serials;
	u32 page_bytes; /* HEAP_PAGE_ALIGN */
	/* The offset of a class's super. */
	u32 class_super;
	/* How much larger this build's pthread_mutex_t is than the one that the tables assume. */
	u32 mutex_growth;
};

/* Offsets in the VM and in its objspace, which are read off the instructions that use them. */
struct ruby_gc_offsets {
	/* 0 if the collector is not Ruby's own: then nothing is marked [gc], or remembered. */
	u32 objspace;
	u32 flags;
	u32 during_gc_bit;
	u32 count;
};

/* A global variable. Code reaches an exported one through the GOT, as a program may have moved it.
 */
struct ruby_global {
	u64 address; /* at link time */
	u64 in_got;
};

struct ruby_layout {
	struct ruby_offsets at;
	struct ruby_traits traits;
	struct ruby_gc_offsets gc;
	struct tls_variable current_ec;
	struct ruby_global id_table;     /* ruby_global_symbols.ids */
	struct ruby_global object_class; /* rb_cObject */
	/* For user space. rb_cComplex is among the last classes that Ruby defines as it boots. */
	struct ruby_global current_vm;
	struct ruby_global complex_class;
};

/* The parts and flags of a Ruby frame's raw_symbol. */
enum ruby_part {
	RUBY_LABEL,
	RUBY_BASE_LABEL,
	/* Present if the frame is a method, or is written inside one. */
	RUBY_CLASS_PATH,
	RUBY_PATH,
	RUBY_ABSOLUTE_PATH,
};

enum ruby_symbol_flag {
	RUBY_SINGLETON = 1 << 0,
	RUBY_C_FUNCTION = 1 << 1,
};
