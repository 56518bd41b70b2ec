/*
 * The state of one walk, and what every walker builds on. Walkers are compiled twice, for BPF and
 * for the host, against the small interface in env.h.
 *
 * The verifier shapes this code. It checks each non-static function once, on its own: so such a
 * function takes the walk and scalars, tests the walk for NULL and returns a scalar. On Linux 6.1
 * calls nest at most 8 deep within 512 bytes of stack, the entry program and each loop's turn
 * included. So anything large lives in the walk, and a turn calls a step's phases one after
 * another. Linux 6.1 takes a map's key or value only from the stack or a map, and so not from the
 * walk.
 */
#pragma once

#include "code.h"
#include "raw_piece.h"
#include "unwind.h"
#include "wait.h"
#include "walk/reuse_state.h"

struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 file;
	struct file_info info;
	u64 executable;
};

struct recent_mapping {
	struct mapping mapping;
	/* See env_mapping_stamp. */
	u64 handle;
	u64 stamp;
};

/* One page of the target's memory, for a stack or a table. A read costs as much as five words'. */
struct window {
	u64 address;
	u64 words[PAGE_BYTES / 8];
};

/* No address rounds down to it. */
#define NO_PAGE (~0ULL)

enum {
	RECENT_MAPPINGS = 16,
	WINDOWS = 2,
	/* Two cache lines. Aligned, so that a read never touches a page that it does not need. */
	BLOCK_READ_BYTES = 128,
	READ_BLOCKS = 8,
	RUNTIME_STATE_BYTES = 2048,
	CACHE_ENTRIES = 1 << 16,
	LOCAL_CACHE_ENTRIES = 1 << 11,
	COPIED_RANGES = 32,
};

/* A slot of the cache that walks share. A torn write shows as a miss. */
struct cache_entry {
	u64 check;
	u64 values[2];
};

/* A copy of one that only one walk uses. */
struct local_cache_entry {
	u64 key;
	u64 values[2];
};

/* A runtime as one walk knows it. */
struct bound_runtime {
	/* Until a runtime is bound, the place and raw.kind are zeros, and the rest means nothing.
	 */
	struct runtime_place place;
	/* Of its run in the stack. */
	u64 index;
	struct mapping mapping;
	/* Add it to a link-time address. */
	u64 bias;
	/* What raw was loaded for, or 0, and its kind. It need not be loaded for that again. */
	u64 raw_key;
	u64 raw_kind;
	struct raw_runtime raw;
	/* For its walker. Only the first word is cleared between walks. */
	u64 state[RUNTIME_STATE_BYTES / 8];
};

struct copied_range {
	u64 start;
	u64 end;
};

/* For sending what an unfinished sample takes along. */
struct late_state {
	struct copied_range ranges[COPIED_RANGES];
	u32 range_count;
	u32 range;
	/* How far it has come: in that range, or in the address space. */
	u64 at;
	/* The kernel's own structures: the file of w->mapping, and a place on its path. */
	u64 file;
	struct {
		u64 dentry, mount, bytes;
	} path;
	struct raw_piece piece;
};

struct walk {
	/* Tells this address space from every other, and from its own past. */
	u64 epoch;
	/* See struct control. */
	u64 generation;
	u32 frame_count;
	/* Set by a failed read, and left set: clear it, read several things, then test it once. */
	u32 fault;
	/* The runtime's layout is not yet checked. */
	u32 unchecked;
	/* User space should see the stack at once for another reason. */
	u32 urgent;

	/* The result of walk_find_mapping. */
	struct mapping mapping;
	/* The rest of the result of env_find_mapping. */
	struct {
		u64 handle, stamp;
	} found;
	/* Tells the address space, and what user space has said of its files, from any other. */
	u64 space_key;
	u64 mappings_version;
	/* How many mappings of files of code have left the recent ones. */
	u64 dropped_code;
	u32 replaced_mappings;
	u32 recent_are_fresh;
	struct recent_mapping recent[RECENT_MAPPINGS];

	struct reuse reuse;
	/* The fields of a structure lie close together, so they are read in blocks. */
	u64 block_addresses[READ_BLOCKS];
	u64 blocks[READ_BLOCKS][BLOCK_READ_BYTES / 8];

	/* The result of cache_find, and what cache_store stores. */
	u64 cached[2];

	/* The one whose code the walk met last. */
	struct bound_runtime runtime;
	/* The runtimes that the process is known to have, and a bit for each that is not the owner
	 * of the generated code at tried_at. */
	struct runtime_place hints[MAX_RUNTIMES];
	u64 tried_at;
	u32 hints_tried;
	/* A bit for each of stack.runs that has been bound in this walk. */
	u32 runs_bound;

	/* For struct count_key. */
	u64 context;

	/* The result of inspect_wait. */
	struct wait wait;

	/* For the environment. */
	u64 address_space;
	u64 slot;
	u64 scratch[128];

	struct kept_step noted[NOTED_STEPS];
	struct window windows[WINDOWS];

	/* Kept between walks. They lie on a few pages, where each shared entry costs a TLB miss. */
	struct local_cache_entry local_cache[LOCAL_CACHE_ENTRIES];

	struct kept_run kept[REUSE_KINDS * KEPT_THREADS];

	/* By run: those that were bound before the present one. */
	struct bound_runtime set_aside[MAX_RUNTIMES];
	struct raw_symbol symbol;
	struct late_state late;
	/* Laid out as a record of the ring buffer. */
	struct raw_stack stack;
	struct raw_frame frames[FRAME_ROOM];
};

#include "walk/env.h"

/* state.c */

/* Starts a walk with no frames. The caller then fills in stack.thread and stack.registers. */
int walk_reset(struct walk *w, u64 epoch);
/* Makes the runtime whose code holds the address the walk's, and gives it a run. True if it has. */
int walk_bind_runtime(struct walk *w, u64 address);
/* Goes back to the runtime of a run, with the state that it had. */
int walk_resume_runtime(struct walk *w, u32 index);
/* For generated code that the walk's runtime disowns: binds the next hint. False after the last. */
int walk_bind_next_hint(struct walk *w);
/* Gives the stack its id, once all its frames are there. */
int walk_seal(struct walk *w);

/* mappings.c */

/* True, with w->mapping set, if the address is mapped. */
int walk_find_mapping(struct walk *w, u64 address);

/* memory.c. A failed read gives 0 and sets fault. */

u64 read_u64(struct walk *w, u64 address);
/* Little-endian, of 1 to 8 bytes. */
u64 read_unsigned(struct walk *w, u64 address, u32 bytes);
/* Moves a window to the page of an aligned word, and gives the word. */
u64 window_move(struct walk *w, u32 window, u64 address);
int cache_find_shared(struct walk *w, u64 key);
int cache_store(struct walk *w, u64 key);

/* symbol.c. Begin, set the symbol's plain fields, add its parts, finish. */

int symbol_begin(struct walk *w);
/* Copies text from the target. False if it cannot be read. */
int symbol_add(struct walk *w, u32 part, u64 address, u64 bytes);
/* Notes which native function implements the symbol. */
int symbol_set_native(struct walk *w, u64 address);
/* Sends the symbol unless it is known. Its id, or 0 if it could not be sent. */
u64 symbol_finish(struct walk *w);

/* tls.c */

/* The address of the thread's own copy of a runtime's variable, or 0. */
u64 tls_address(struct walk *w, u32 model, s64 value);
/* What pthread_getspecific would give the thread, or 0. */
u64 thread_key_value(struct walk *w, u32 key);

/* native.c. A step moves the registers to the caller's frame, or ends the walk. */

enum step {
	STEP_ON,
	STEP_DONE,
	/* Only from native_step, which has then done nothing. A runtime's embedded code counts. */
	STEP_IN_NO_FILE,
};

/* Comes before the first step. */
int native_begin(struct walk *w);
int native_step(struct walk *w);
/* For code in no file that is not the runtime's either. */
int native_step_anonymous(struct walk *w);
/* Gives STEP_DONE. */
int native_end(struct walk *w, u32 end);
/* The rule for an offset in the file of w->mapping, as union unwind_rule's bits. */
u64 unwind_rule_at(struct walk *w, u32 offset);

/* Each processor has these in its arch folder. */

/* True if the bytes before the address are a call instruction. */
int follows_call(struct walk *w, u64 address);
/* True if the address is in code, just after a call. It changes w->mapping. */
int is_return_address(struct walk *w, u64 address);
/* Each gives an enum step. */
int step_by_rule(struct walk *w, u64 rule_bits);
int step_by_cfa(struct walk *w, u64 rule_bits);
int step_by_frame_pointer(struct walk *w);
/* One of the PRESERVED_REGISTERS in the frame that the native walk is at; 0 if it was lost. */
u64 preserved_register(struct walk *w, u32 index);

#include "walk/each_frame.h"

static ALWAYS_INLINE u32 language_frames_left(const struct walk *w)
{
	u32 pushed = w->frame_count - w->stack.kernel_count - w->stack.native_count;

	return pushed < MAX_LANGUAGE_FRAMES ? MAX_LANGUAGE_FRAMES - pushed : 0;
}

/* The frames since the last run ended are the run of the walk's runtime. */
static ALWAYS_INLINE void walk_end_run(struct walk *w, u32 end)
{
	struct language_run *run = &w->stack.runs[bounded(w->runtime.index, MAX_RUNTIMES)];

	run->count = w->frame_count - raw_stack_depth(&w->stack);
	run->end = w->frame_count < FRAME_ROOM ? end : END_TRUNCATED;
	w->stack.language_count += run->count;
}

static inline u64 read_tls(struct walk *w, const struct tls_variable *variable)
{
	u64 address = tls_address(w, variable->model, variable->value);

	return address ? read_u64(w, address + variable->addend) : 0;
}

static ALWAYS_INLINE u64 global_address(struct walk *w, const struct global_variable *global)
{
	return global->in_got ? read_u64(w, w->runtime.bias + global->address)
			      : w->runtime.bias + global->address;
}

static inline u32 read_u32(struct walk *w, u64 address)
{
	return read_unsigned(w, address, 4);
}

static inline bool mapping_contains(const struct mapping *mapping, u64 address)
{
	return address - mapping->start < mapping->end - mapping->start;
}

static inline u64 mapping_offset(const struct mapping *mapping, u64 address)
{
	return address - mapping->start + mapping->offset;
}
