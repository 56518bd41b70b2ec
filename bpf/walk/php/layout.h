/* How PHP lays out what the walker reads. user/runtime/php/layout.sh compiles these lists. */
#pragma once

#include "code.h"

/* The same in every supported version: X(our name, its value, PHP's own expression). */
#define PHP_CONSTANTS(X)                                                                           \
	X(FRAME_OP, 0, offsetof(zend_execute_data, opline))                                        \
	X(FRAME_FUNCTION, 24, offsetof(zend_execute_data, func))                                   \
	X(FRAME_OBJECT, 32, offsetof(zend_execute_data, This.value))                               \
	X(FRAME_CALL, 40, offsetof(zend_execute_data, This.u1.type_info))                          \
	X(FRAME_CALLER, 48, offsetof(zend_execute_data, prev_execute_data))                        \
	X(CALL_TYPE_MASK, 0xff, Z_TYPE_MASK)                                                       \
	X(CALL_HAS_OBJECT, 8, IS_OBJECT)                                                           \
	X(CALL_FROM_C, 1 << 17, ZEND_CALL_TOP)                                                     \
	X(CALL_OF_GENERATOR, 1 << 24, ZEND_CALL_GENERATOR)                                         \
	X(FUNCTION_FLAGS, 4, offsetof(zend_function, common.fn_flags))                             \
	X(FUNCTION_NAME, 8, offsetof(zend_function, common.function_name))                         \
	X(FUNCTION_CLASS, 16, offsetof(zend_function, common.scope))                               \
	X(FUNCTION_INTERNAL, 1, ZEND_INTERNAL_FUNCTION)                                            \
	X(FUNCTION_USER, 2, ZEND_USER_FUNCTION)                                                    \
	X(FUNCTION_EVAL, 4, ZEND_EVAL_CODE)                                                        \
	X(FUNCTION_IS_TRAMPOLINE, 1 << 18, ZEND_ACC_CALL_VIA_TRAMPOLINE)                           \
	X(OP_BYTES, 32, sizeof(zend_op))                                                           \
	X(OP_EXTRA, 20, offsetof(zend_op, extended_value))                                         \
	X(OP_LINE, 24, offsetof(zend_op, lineno))                                                  \
	X(OP_CODE, 28, offsetof(zend_op, opcode))                                                  \
	X(OP_HANDLE_EXCEPTION, 149, ZEND_HANDLE_EXCEPTION)                                         \
	X(THROWER_DISTANCE, 8,                                                                     \
	  offsetof(zend_executor_globals, exception_op) -                                          \
		  offsetof(zend_executor_globals, opline_before_exception))                        \
	X(CLASS_NAME, 8, offsetof(zend_class_entry, name))                                         \
	X(STRING_TYPE_MASK, 0xf, GC_TYPE_MASK)                                                     \
	X(STRING_TYPE, 6, IS_STRING)                                                               \
	X(STRING_TEXT, 24, offsetof(zend_string, val))                                             \
	X(ENTRY_HANDLER, 8, offsetof(zend_function_entry, handler))                                \
	X(ENTRY_ARGUMENTS, 16, offsetof(zend_function_entry, arg_info))                            \
	X(ENTRY_FLAGS, 28, offsetof(zend_function_entry, flags))                                   \
	X(ENTRY_OF_METHOD, 7, ZEND_ACC_PPP_MASK)                                                   \
	X(TABLE_BUCKETS, 16, offsetof(HashTable, arData))

/*
 * These differ: X(our name, PHP's own expression). They are the same on every processor, so the
 * time of the request is given without the struct stat that comes before it.
 */
#define PHP_OFFSETS(X)                                                                             \
	X(executor_frame, offsetof(zend_executor_globals, current_execute_data))                   \
	X(compiler_functions, offsetof(zend_compiler_globals, function_table))                     \
	X(server_request_time,                                                                     \
	  offsetof(sapi_globals_struct, global_request_time) - sizeof(zend_stat_t))                \
	X(function_op_count, offsetof(zend_op_array, last))                                        \
	X(function_ops, offsetof(zend_op_array, opcodes))                                          \
	X(function_references, offsetof(zend_op_array, refcount))                                  \
	X(function_file, offsetof(zend_op_array, filename))                                        \
	X(function_first_line, offsetof(zend_op_array, line_start))                                \
	X(function_handler, offsetof(zend_internal_function, handler))                             \
	X(transient_flags, ZEND_ACC_CLOSURE | ZEND_ACC_CALL_VIA_TRAMPOLINE | ZEND_ACC_NEVER_CACHE) \
	X(generator_frame, offsetof(zend_generator, execute_data))                                 \
	X(generator_delegate, offsetof(zend_generator, node.parent))

/* From 8.1. */
#define PHP_FIBER_OFFSETS(X)                                                                       \
	X(executor_context, offsetof(zend_executor_globals, current_fiber_context))                \
	X(context_resumer, offsetof(zend_fiber, caller) - offsetof(zend_fiber, context))

/* From 8.4, where a few internal functions are called by an op of their own, with no frame. */
#define PHP_FRAMELESS_OFFSETS(X)                                                                   \
	X(first_frameless_op, ZEND_FRAMELESS_ICALL_0)                                              \
	X(frameless_ops, ZEND_FRAMELESS_ICALL_3 - ZEND_FRAMELESS_ICALL_0 + 1)

#define PHP_CONSTANT(name, value, expression) PHP_##name = (value),
#define PHP_FIELD(name, expression) u32 name;

enum {
	PHP_CONSTANTS(PHP_CONSTANT)
};

struct php_offsets {
	PHP_OFFSETS(PHP_FIELD)
	PHP_FIBER_OFFSETS(PHP_FIELD)
	PHP_FRAMELESS_OFFSETS(PHP_FIELD)
};

/* At link time. Empty if the build has no such function. */
struct php_code {
	u64 start;
	u64 bytes;
};

struct php_layout {
	struct php_offsets at;
	struct global_variable executor, compiler, server;
	struct global_variable frameless_functions, frameless_handlers;
	/* execute_ex, its cold part, and where one of its calls returns. */
	struct php_code loop, cold_loop;
	u64 in_loop;
	/* make_fcontext, in which each fiber's stack ends, and zend_fiber_switch_context. */
	struct php_code fiber_start, fiber_switch;
};

enum php_part {
	PHP_NAME,
	PHP_CLASS,
	PHP_FILE,
};

enum php_symbol_flag {
	/* One of the interpreter's own functions, which its code must name. It has no parts. */
	PHP_NAME_IS_UNREAD = 1 << 0,
};

/* The arguments of the probe at the start of a collection. */
enum {
	/* The link-time address of gc_globals.gc_runs. */
	PHP_PAUSE_RUNS,
};
