/* What the parts of the Python walker share. user/runtime/python checks a layout with them. */
#pragma once

#include "walk/python/layout.h"
#include "walk/walk.h"

enum {
	/* A thread has one state for each interpreter that it is inside. */
	PYTHON_MAX_STATES = 4,
	PYTHON_DIGESTS = 32,
	PYTHON_FRAME_WINDOW = 0,
	PYTHON_TABLE_WINDOW = 1,
	/* Of the interpreter's loop, on the native stack. */
	MAX_LOOP_FRAME_BYTES = 4096,
	/* From 3.14, the low bits of a _PyStackRef say how the reference is counted. */
	REFERENCE_TAG_MASK = 3,
};

/* The content of a string or of a bytes object. */
struct python_data {
	u64 address;
	u64 bytes;
	/* Bytes per character. */
	u64 width;
};

struct python_thread {
	/* Its PyThreadState. */
	u64 address;
	u64 newest_frame;
	u64 base_frame;
};

struct python_frame {
	u64 previous;
	u64 code;
	/* Of the running instruction, in bytes. It is negative before the first. */
	s64 offset;
	/* RAW_ENTRY and RAW_HIDDEN. */
	u32 flags;
};

struct python_code {
	u64 name;
	u64 file;
	u64 lines;
	s32 first_line;
	/* A hash of its address and its size, or before 3.11 its numbers of arguments. */
	u64 shape;
};

/* Of a code object, or of the name of its file. */
struct python_digest {
	u64 address;
	u64 digest;
};

/* What a search of the native stack has found of a call of a lock's acquire. */
struct python_acquisition {
	u64 lock;
	/* Of the frame that made the call. */
	u64 code;
	u32 searched;
};

struct python_state {
	/* loop.c: SP, if the sample is in the loop's prologue, and in its call before. */
	u64 prologue_sp;
	u64 outer_sp;

	/* threads.c: what was found, innermost first, and where the search stands. */
	struct python_thread threads[PYTHON_MAX_STATES];
	u32 thread_count;
	u64 pthread;
	u64 interpreter;
	u64 next_interpreter;
	u64 candidate;

	/* frames.c */
	u32 thread_index;
	u32 end;
	u64 frame_address;
	struct python_frame frame;
	/* The page of the last frame, and how many in a row were there. */
	u64 frame_page;
	u32 frames_in_page;

	/* code.c. An address means one object for as long as one walk lasts, and no longer. */
	u64 code_type;
	struct python_code code;
	struct python_digest digests[PYTHON_DIGESTS];

	/* lines.c: the rest of the table, and the instruction and line that it has reached. */
	u64 table;
	u64 table_end;
	s64 reached;
	u32 line;
	/* The bytes of tables that this walk may still decode. */
	u32 table_budget;

	/* waits.c */
	struct python_acquisition acquisition;

	/* objects.c: a copy of some of the target's memory. */
	struct python_data data;
	u64 copy_address;
	u64 copy_bytes;
	u8 copy[PYTHON_HEADER_BYTES];
};

_Static_assert(sizeof(struct python_state) <= RUNTIME_STATE_BYTES, "it lives in the walk");
_Static_assert(sizeof(struct python_layout) <= LAYOUT_BYTES, "it lives in a raw_runtime");

static inline struct python_state *python_state(struct walk *w)
{
	return (struct python_state *)w->runtime.state;
}

static inline const struct python_layout *python_layout(const struct walk *w)
{
	return (const struct python_layout *)w->runtime.raw.layout;
}

static inline const struct python_offsets *python_at(const struct walk *w)
{
	return &python_layout(w)->at;
}

/* loop.c: the _PyCFrame to use in place of the thread's newest, or 0 if there is none. */
u64 python_finished_cframe(struct walk *w, u64 cframe);

/* threads.c */

/* Fills in the state's threads with those of the walk's thread that have frames. Their number. */
int python_find_threads(struct walk *w);
/* Copies a PyThreadState, and describes it in the first free one of the state's threads. */
int python_read_thread(struct walk *w, u64 address);

/* frames.c */

/* Sets the state's frame. False if it cannot be read. */
int python_read_frame(struct walk *w, u64 address);
/* Pushes that frame. False if it has no code object. */
int python_push_frame(struct walk *w);

/* code.c. The last two are about the state's code. */

/* Forgets the last walk. It comes before any frame or code is read. */
int python_begin_frames(struct walk *w);
/* Sets the state's code. False if this is no code object. */
int python_read_code(struct walk *w, u64 address);
/* A hash of all that its name and lines follow from, or 0. */
u64 python_code_digest(struct walk *w);
/* 0 if its names cannot be read. */
u64 python_code_symbol(struct walk *w);

/* lines.c: the line of the state's frame and code, 0 if it has none, or else this. */
enum {
	PYTHON_LINE_NOT_READ = -1,
	PYTHON_MAX_TABLE_BYTES = 128 << 10,
};
int python_frame_line(struct walk *w);

/* objects.c */

/* Makes the state's copy. It stops short at an absent page, and is false if that leaves nothing. */
int python_copy(struct walk *w, u64 address, u32 bytes);
/* Each sets the state's data, or is false. */
int python_open_string(struct walk *w, u64 string);
int python_open_bytes(struct walk *w, u64 object);
/* A hash of the state's data, as far as a symbol would keep it, or 0 if it cannot be read. */
u64 python_data_digest(struct walk *w);

/* The aligned word at an offset in the copy. */
static inline u64 python_field(struct walk *w, u64 offset)
{
	return *(const u64 *)(python_state(w)->copy + (opaque(offset) & (PYTHON_HEADER_BYTES - 8)));
}

/* The same for a narrower field, which is in the low bits of the result. */
static inline u64 python_small_field(struct walk *w, u64 offset)
{
	return python_field(w, offset) >> offset % 8 * 8;
}

/* Makes the state's copy, whole. */
static inline bool python_copy_all(struct walk *w, u64 address, u32 bytes)
{
	return python_copy(w, address, bytes) && python_state(w)->copy_bytes == bytes;
}

/* The one place where this walk may have kept the object's digest. */
static inline struct python_digest *python_digest_slot(struct walk *w, u64 address)
{
	return &python_state(w)->digests[bounded(hash_mix(address, 0), PYTHON_DIGESTS)];
}

static inline u64 python_newest_interpreter(struct walk *w)
{
	return read_u64(w, global_address(w, &python_layout(w)->runtime) +
				   python_at(w)->runtime_interpreters);
}

static inline bool python_is_in_loop(const struct walk *w, u64 address)
{
	const struct python_loop *loop = &python_layout(w)->loop;

	address -= w->runtime.bias;
	return address - loop->start < loop->bytes || address - loop->cold_start < loop->cold_bytes;
}

static inline bool python_has_frames(const struct python_thread *thread)
{
	return thread->newest_frame && thread->newest_frame != thread->base_frame;
}
