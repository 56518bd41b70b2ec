/* What the walker knows of one build of V8. user/runtime/v8/layout.c says where each comes from. */
#pragma once

#include "code.h"

/* What is the same in every build that is walked. layout.c holds the build's word against it. */
enum {
	/* The low bit of a pointer to an object. A small integer lacks it. */
	V8_TAG = 1,
	V8_WEAK_TAG = 2,
	V8_SMALL_INTEGER_SHIFT = 32,
	V8_MAP_TYPE = 12,
	V8_ARRAY_LENGTH = 8,
	V8_ARRAY_DATA = 16,

	/* In a string's type. */
	V8_FIRST_NON_STRING = 0x80,
	V8_REPRESENTATION_MASK = 7,
	V8_CONS = 1,
	V8_EXTERNAL = 2,
	V8_SLICED = 3,
	V8_THIN = 5,
	V8_ONE_BYTE = 8,
	V8_UNCACHED = 0x10,
	V8_STRING_LENGTH = 12,
	/* The characters, or the string that this one stands for or begins with. */
	V8_STRING_FIRST = 16,
	/* The rest of a cons, the offset of a slice, or where external characters are. */
	V8_STRING_SECOND = 24,

	V8_SHARED_DATA = 8,
	V8_SCRIPT_SOURCE = 8,
	V8_SCRIPT_NAME = 16,
	V8_SCRIPT_LINE_OFFSET = 24,
	V8_SCRIPT_LINE_ENDS = 56,
	V8_SCRIPT_ID = V8_SCRIPT_LINE_ENDS + 8,
	/* The only field of InterpreterData, InstructionStream and SharedFunctionInfoWrapper that
	 * matters here. */
	V8_WRAPPED = 8,
	V8_CODE_KIND_MASK = 15,

	/* What follows the inlinings in DeoptimizationData. */
	V8_EXITS_START = 1,
	V8_FIRST_EXIT = 4,
	V8_EXIT_WORDS = 3,

	/* From the frame pointer. */
	V8_FRAME_END = 16,
	V8_FRAME_RETURN = 8,
	V8_FRAME_MARKER = -8,
	V8_FRAME_FUNCTION = -16,
	V8_FRAME_BYTECODE = -32,
	V8_FRAME_BYTECODE_OFFSET = -40,
	/* Among the arguments of a builtin that is written in C++. */
	V8_EXIT_FRAME_FUNCTION = 24,
};

enum {
	V8_MAX_BYTECODES = 256,
	V8_MAX_OPERATIONS = 64,
	V8_MAX_OPERANDS = 6,
	/* In bytecode_sizes. Above these is what each step of the operands' scale adds. */
	V8_BYTECODE_SIZE_BITS = 4,
};

struct v8_layout {
	/* Of the object's map. */
	struct {
		u16 first_function, last_function;
		u16 shared, script, scope, code, bytecode, interpreter_data, byte_array;
	} types;

	/* Offsets in objects. */
	struct {
		u16 function_shared;
		u16 shared_name, shared_script, shared_flags;
		u16 bytecode_data, bytecode_positions;
		/* code_start is 0 where instructions follow the Code itself. */
		u16 code_data, code_positions, code_start, code_flags, code_bytes;
	} at;

	/* Indices in a ScopeInfo. scope_start is 0 where the position follows the names. */
	u16 scope_variables, scope_start;
	/* Indices in DeoptimizationData. */
	u16 deopt_literals, deopt_id, deopt_shared, deopt_inlinings;

	/* From the object that holds instructions to the first of them. */
	u16 code_header_bytes;
	u16 baseline_kind, regexp_kind;
	/* Below each code offset in a table of positions. */
	u16 position_flag_bits;
	u16 builtin_exit_frame;
	/* A bit for each type of frame. */
	u64 wasm_frames;

	/* Of InterpreterEntryTrampoline and JSEntry, among the builtins. */
	u32 interpreter_start, interpreter_bytes, entry_start;
	u8 bytecode_sizes[V8_MAX_BYTECODES];

	/* Of translations. There are none where Maglev keeps positions. */
	u8 operation_count, operand_counts[V8_MAX_OPERATIONS];
};

_Static_assert(sizeof(struct v8_layout) <= LAYOUT_BYTES, "the layout must fit");

/* A symbol's flags. A function has none of the first two. */
enum {
	V8_SYMBOL_REGEXP = 1 << 0,
	V8_SYMBOL_WASM = 1 << 1,
	V8_SYMBOL_HAS_SCRIPT = 1 << 2,
	/* Of a source that is in V8's file, at the symbol's native_offset. */
	V8_SYMBOL_WIDE_SOURCE = 1 << 3,
	/* A pause's symbol has its GarbageCollector, and above that its reason. */
	V8_REASON_SHIFT = 8,
};

enum v8_part {
	V8_NAME,
	V8_FILE,
};

/*
 * A string may be made of several, of either width. So a symbol's text is a row of pieces: each is
 * this word and then its characters, up to a whole word. One of no bytes stands for what was cut.
 */
struct v8_piece {
	u32 bytes;
	u16 width;
	u16 part;
};
