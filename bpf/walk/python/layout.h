/* Where one build of CPython keeps what the walker reads. */
#pragma once

#include "code.h"

/* user/runtime/python/layout.py has CPython's name for each. One that a version lacks is 0. */
struct python_offsets {
	u32 runtime_interpreters;
	u32 interpreter_next;
	u32 interpreter_threads;

	u32 thread_previous;
	u32 thread_next;
	u32 thread_interpreter;
	/* Of the thread's pthread_t. */
	u32 thread_id;
	/* Of its newest frame or, in 3.11 and 3.12, of the _PyCFrame that points to that. */
	u32 thread_frame;
	/* From 3.15, a placeholder lies under every thread's frames. */
	u32 thread_base_frame;
	u32 cframe_frame;

	u32 frame_previous;
	u32 frame_code;
	u32 frame_position;
	/* Of the byte that tells where the interpreter was entered. See enum python_frames. */
	u32 frame_role;
	/* In a free-threaded build each thread may run its own copy of the instructions. */
	u32 frame_copy;
	u32 code_copies;

	u32 code_name;
	u32 code_file;
	u32 code_first_line;
	u32 code_lines;
	u32 code_instructions;

	u32 object_type;
	u32 bytes_length;
	u32 bytes_data;
	u32 string_length;
	u32 string_state;
	/* Where the characters of an ASCII string begin. */
	u32 string_ascii_data;

	/* Of the GIL's last_holder. From 3.12 each interpreter has room for a GIL. */
	u32 runtime_gil_holder;
	u32 interpreter_gil_holder;
};

enum python_frames {
	/* Up to 3.10, each frame has a call of the interpreter to itself. */
	PYTHON_EVERY_FRAME_ENTERS,
	/* 3.11: a frame says whether it is the first of such a call. */
	PYTHON_FLAGGED_ENTRIES,
	/* From 3.12, each call begins with a frame that the interpreter owns. */
	PYTHON_ENTRY_FRAMES,
};

enum python_lines {
	PYTHON_LINE_STEPS,  /* 3.9: co_lnotab */
	PYTHON_LINE_RANGES, /* 3.10: co_linetable */
	PYTHON_LOCATIONS,   /* from 3.11: co_linetable, with columns */
};

/* How a version behaves, where no offset says it. */
struct python_traits {
	u32 frames;
	u32 lines;
	u32 has_cframe;
	/* It may have been built with the JIT compiler. */
	u32 has_jit;
	/* Up to 3.10 a position is an index, in units of this many bytes. Later it is a pointer. */
	u32 position_bytes;
	/* The size of PyCompactUnicodeObject less that of PyASCIIObject. */
	u32 string_extra_bytes;
	/* The lowest bit of kind in a string's state. */
	u32 string_kind_shift;
};

/* _PyEval_EvalFrameDefault, at link time. */
struct python_loop {
	u64 start;
	u64 bytes;
	/* The part that the compiler moved away. */
	u64 cold_start;
	u64 cold_bytes;
	/* How far from its start it has filled in its _PyCFrame. */
	u64 prologue_bytes;
};

enum {
	/* No field that is read of a thread, frame, code object or string lies beyond this. */
	PYTHON_HEADER_BYTES = 256
};

struct python_layout {
	struct python_offsets at;
	struct python_traits traits;
	/* How much of each structure holds all the fields above. */
	u32 thread_bytes;
	u32 frame_bytes;
	u32 code_bytes;
	struct python_loop loop;
	struct global_variable runtime;   /* _PyRuntime */
	struct global_variable code_type; /* PyCode_Type */
};

/* The parts of a Python frame's raw_symbol. Byte N of its flags is part N's bytes per character. */
enum python_part {
	PYTHON_NAME,
	PYTHON_FILE,
};
