/*
 * V8 keeps its frames on the native stack, chained by frame pointers, so they are walked in place.
 * A turn of the native loop locates a frame, which finds its code and its caller. Its functions are
 * then pushed, one a turn, and only then do the registers move.
 *
 * The collector moves objects and uses their memory again, so nothing is remembered under an
 * address alone: a key has the numbers that V8 gave the function or its code.
 */
#pragma once

#include "walk/v8/layout.h"
#include "walk/walk.h"

enum {
	/* Aligned, so that a read never touches a page that it does not need. */
	V8_BLOCK_BYTES = 512,
	V8_BLOCKS = 2,
	V8_HEADER_WORDS = 16,
	V8_PENDING_STRINGS = 16,
	V8_RECENT_FRAMES = 16,
};

#define V8_NOT_A_BUILTIN (~0U)

/* What the code at an address is. */
enum v8_code {
	V8_FOREIGN,
	V8_BUILTIN,
	V8_REGEXP,
	V8_WASM,
	/* The rest run functions of a script. */
	V8_INTERPRETER,
	V8_BASELINE,
	V8_OPTIMIZED,
	/* The frame is known, but not where in its function it is. */
	V8_ANYWHERE,
};

/* A frame that this walk has pushed already. The heap stands still for as long as a walk lasts. */
struct v8_recent_frame {
	u64 key;
	u32 first, count;
};

struct v8_state {
	/* Zero at the start of a walk. */
	u64 started;

	/* The located frame. An enum v8_code, and the offset in that code or bytecode. */
	u32 kind, offset, is_embedded;
	/* What is to be pushed, if not 0: an offset in the file, a symbol's flags, and functions.
	 */
	u32 builtin, mark, has_functions;
	/* The frame is not the code's, but that of this function, or of none. */
	u32 lacks_frame;
	u64 frames_function;
	/* The code has no frame, and this is where its return address is; or 0. */
	u64 return_slot;
	/* That place is certain. Any other was picked from among the stack's words, and may be
	 * stale: the frame that it leads to, which has this stack pointer, is a guess. */
	u32 is_at_edge, is_guess;
	u64 guessed_sp;
	/* The pc is known to be where a call will return. */
	u32 is_return;
	/* What the interpreter's registers held, if the frame before this one was interrupted. */
	u64 live_bytecode, live_offset;

	/* From its Code. The data is the DeoptimizationData, or else the bytecode. */
	u64 code_start, code_end, code_data, code_positions;
	u32 code_kind;
	/* Of the function or, if it is optimised, of its code. */
	u64 frame_identity;
	/* 0, or what stands for the next function to be pushed, which the last was inlined in. */
	u32 inlining;
	/* Where the stack was before the frame's first push. */
	u32 count_before;
	u64 recent_key;
	/* User space could read what this walk could not, or has the time to. */
	u32 needs_host;

	/* The SharedFunctionInfo that was read last, and the Script, whose id is kept with it. */
	u64 shared, shared_name, shared_identity, script, script_id;
	u32 has_script, is_top_level;
	/* One more than an offset in the script's source, or 0. */
	u32 position;
	/* Where that source is in V8's own file, or 0. */
	u32 source_offset;

	/* Of the object that v8_follow gave last. */
	u32 type;

	/* A string being taken apart, and the piece that was found. */
	u64 string, characters;
	u32 skipped, length, width, part, depth, floor, room;
	u64 pending[V8_PENDING_STRINGS];

	/* A translation being read, and the bytecode that it gives for a function. */
	u64 basis;
	u32 repeats, operands[V8_MAX_OPERANDS];
	s32 bytecode_offset;

	/* For loops, one at a time. */
	u64 cursor, end, wanted, at, value, found, key;
	/* How much more source this walk may count the lines of. */
	u32 budget;

	struct v8_recent_frame recent[V8_RECENT_FRAMES];
	/* The first words of the object that v8_read_header read last. */
	u64 header[V8_HEADER_WORDS];
	u64 block_addresses[V8_BLOCKS];
	u64 blocks[V8_BLOCKS][V8_BLOCK_BYTES / 8];
};

_Static_assert(sizeof(struct v8_state) <= RUNTIME_STATE_BYTES, "the state must fit");

static ALWAYS_INLINE struct v8_state *v8_state(struct walk *w)
{
	return (struct v8_state *)w->runtime.state;
}

static ALWAYS_INLINE const struct v8_layout *v8_layout(const struct walk *w)
{
	return (const struct v8_layout *)w->runtime.raw.layout;
}

#include "arch_v8.h"

/* objects.c. Objects go by their tagged pointers. A failed read gives 0 and sets fault. */

/* Where the object is now, or 0 if it is none. Sets the state's type. */
u64 v8_follow(struct walk *w, u64 object);
/* Reads the object's first bytes, as far as the word at that offset, into the state's header. */
int v8_read_header(struct walk *w, u64 object, u32 last);
/* Moves one of the state's blocks to the address. */
int v8_move_block(struct walk *w, u32 block, u64 address);
/* The number at the state's cursor, in seven bits a byte. The cursor moves past it. */
u64 v8_next_number(struct walk *w);
/* The BytecodeArray that a function's data or its baseline code stands for, or 0. */
u64 v8_bytecode_in(struct walk *w, u64 data);

/* strings.c */

/* Sets the state's characters, length and width to those of the string's first piece. */
int v8_find_characters(struct walk *w, u64 string);
/* Adds a string to the walk's symbol. False if it is none, or is empty. */
int v8_add_string(struct walk *w, u32 part, u64 string);

/*
 * lines.c: the line of a position, as the state has them, in the state's script; or 0. If it sets
 * the state's source_offset, it gives the position back, for user space to turn into a line.
 */
u32 v8_line_at(struct walk *w, u32 position);

/* functions.c */

/* Makes a SharedFunctionInfo the state's, without looking at its type. */
int v8_read_shared(struct walk *w, u64 shared);
/* The symbol of the state's SharedFunctionInfo, or 0. */
u64 v8_function_symbol(struct walk *w);
/* The symbol that has nothing but these flags. */
u64 v8_mark_symbol(struct walk *w, u32 flags);

/* code.c */

/* An enum v8_code for an address in w->mapping, of no builtin. Sets the state's offset, and all
 * about its Code. */
int v8_find_code(struct walk *w, u64 address);
/* The SharedFunctionInfo that the state's optimised code was made for. */
u64 v8_optimized_function(struct walk *w);

/*
 * positions.c: finds the next function of the located frame. It becomes the state's
 * SharedFunctionInfo, with its position. Gives the next value for the state's inlining.
 */
u32 v8_find_position(struct walk *w);

/* translations.c */

/* One more than the exit of the call that the state's code, of Maglev, is in; or 0. */
u32 v8_exit_of_call(struct walk *w);
/* As v8_find_position for such a call, but it sets the state's bytecode_offset. */
u32 v8_translate(struct walk *w, u32 exit);

/* frames.c */

/* Sets what the state has of the frame at the registers. False if it is not V8's. */
int v8_locate(struct walk *w);

/* edges.c, in the arch folder */

/* The return_slot of code whose instructions show that it has no frame yet, or no longer; or 0. */
u64 v8_frame_edge(struct walk *w);
/* For a state that lacks_frame: sets its return_slot, if one passes v8_returns_to_function. */
int v8_find_return(struct walk *w);

static ALWAYS_INLINE u64 v8_field(struct walk *w, u64 object, u64 offset)
{
	return read_u64(w, object - V8_TAG + offset);
}

static ALWAYS_INLINE u64 v8_element(struct walk *w, u64 array, u64 index)
{
	return v8_field(w, array, V8_ARRAY_DATA + 8 * index);
}

static ALWAYS_INLINE s32 v8_integer(u64 word)
{
	return word >> V8_SMALL_INTEGER_SHIFT;
}

/* The field may be half a word. */
static ALWAYS_INLINE u64 v8_header_field(struct walk *w, u32 offset)
{
	return v8_state(w)->header[bounded(offset / 8, V8_HEADER_WORDS)] >> offset % 8 * 8;
}

/* Where the object is now, or 0 if it is not of that type. */
static ALWAYS_INLINE u64 v8_expect(struct walk *w, u64 object, u32 type)
{
	object = v8_follow(w, object);
	return v8_state(w)->type == type ? object : 0;
}

static ALWAYS_INLINE bool v8_is_function(struct walk *w, u64 object)
{
	return v8_follow(w, object) && v8_state(w)->type >= v8_layout(w)->types.first_function &&
	       v8_state(w)->type <= v8_layout(w)->types.last_function;
}

static ALWAYS_INLINE u64 v8_shared_of(struct walk *w, u64 function)
{
	return v8_field(w, function, v8_layout(w)->at.function_shared);
}

/* These two are of the state's optimised code. */

static ALWAYS_INLINE s32 v8_exit_field(struct walk *w, u32 exit, u32 field)
{
	return v8_integer(v8_element(w, v8_state(w)->code_data,
				     v8_layout(w)->deopt_inlinings + V8_FIRST_EXIT +
					     (u64)exit * V8_EXIT_WORDS + field));
}

static ALWAYS_INLINE u64 v8_literal(struct walk *w, u32 index)
{
	u64 literals = v8_element(w, v8_state(w)->code_data, v8_layout(w)->deopt_literals);

	return v8_element(w, literals, index) & ~(u64)V8_WEAK_TAG;
}

/* The aligned word that holds the address, through one of the state's blocks. */
static ALWAYS_INLINE u64 v8_block_word(struct walk *w, u32 block, u64 address)
{
	struct v8_state *state = v8_state(w);

	if (state->block_addresses[block] != (address & -(u64)V8_BLOCK_BYTES))
		v8_move_block(w, block, address);
	return state->blocks[block][bounded(address / 8, V8_BLOCK_BYTES / 8)];
}

static ALWAYS_INLINE u8 v8_block_byte(struct walk *w, u32 block, u64 address)
{
	return v8_block_word(w, block, address) >> address % 8 * 8;
}

/* Whether the mapping has that size, rounded up to pages of any size that there may be. */
static ALWAYS_INLINE bool v8_just_holds(const struct mapping *mapping, u64 bytes)
{
	u64 size = mapping->end - mapping->start;

	return size - bytes < V8_LARGEST_PAGE_BYTES && size - bytes < (size & -size);
}

/*
 * Where an address in w->mapping is among the builtins. V8 maps them a second time, near its other
 * code, or copies them there if it cannot.
 */
static ALWAYS_INLINE u32 v8_builtin_offset(const struct walk *w, u64 address)
{
	const struct raw_runtime *raw = &w->runtime.raw;
	const struct mapping *mapping = &w->mapping;
	u64 offset = mapping_offset(mapping, address) - raw->embedded_offset;

	if (mapping->file == w->runtime.place.file)
		return offset < raw->embedded_bytes ? offset : V8_NOT_A_BUILTIN;
	return mapping->file == NO_FILE && v8_just_holds(mapping, raw->embedded_bytes)
		       ? address - mapping->start
		       : V8_NOT_A_BUILTIN;
}

static ALWAYS_INLINE bool v8_is_interpreter(const struct walk *w, u32 builtin)
{
	return builtin - v8_layout(w)->interpreter_start < v8_layout(w)->interpreter_bytes;
}

/* Whether the word is a return address in code that runs functions. It changes w->mapping. */
static ALWAYS_INLINE bool v8_returns_to_function(struct walk *w, u64 word)
{
	if (word < PAGE_BYTES || word >> USER_ADDRESS_BITS || !is_return_address(w, word))
		return false;

	u32 builtin = v8_builtin_offset(w, word - 1);

	return builtin == V8_NOT_A_BUILTIN ? w->mapping.file == NO_FILE
					   : v8_is_interpreter(w, builtin);
}

static ALWAYS_INLINE u64 v8_frame_slot(struct walk *w, s32 offset)
{
	return window_u64(w, 0, v8_frame_pointer(w) + offset);
}
