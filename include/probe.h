/* What user space tells the BPF programs about the probes that it attaches, and hears back. */
#pragma once

#include "control.h"

enum argument_place {
	ARGUMENT_ABSENT,
	ARGUMENT_CONSTANT,
	ARGUMENT_IN_REGISTER,
	/* At base + index * scale + value. */
	ARGUMENT_IN_MEMORY,
};

struct probe_argument {
	s64 value;
	u8 place;
	/* Registers, in DWARF's numbering. A scale of 0 means no index. */
	u8 base, index, scale;
	u8 bytes;
	u8 is_signed;
	u8 unused[2];
};

/* What a hit means. The site's arguments are on the right. */
enum probe_role {
	/* Nothing: it is attached for its semaphore. */
	PROBE_IDLE,

	PROBE_HIT,   /* the one that --arg names */
	PROBE_BEGIN, /* the same */
	PROBE_END,

	PROBE_MALLOC,          /* size, number of elements */
	PROBE_REALLOC,         /* size, 1, old block */
	PROBE_MALLOC_INDIRECT, /* size, 1, where the block's address will be stored */
	PROBE_MALLOC_RETURN,   /* the result */
	PROBE_FREE,            /* the block */

	PROBE_NEW_OBJECT, /* class, the runtime's flags */
	PROBE_NEW_BYTES,  /* class, the bytes that it stands for, its own bytes */

	/* A pause is sure to follow in the same frame, and its stack is better taken here. */
	PROBE_PAUSE_NEAR,
	/* The runtime says what the arguments of these are. */
	PROBE_PAUSE_BEGIN,
	PROBE_PAUSE_MARKED,
	PROBE_PAUSE_END,
	/* One thread asks for an operation that may collect, and another runs it. */
	PROBE_OPERATION_ASKED, /* the operation */
	PROBE_OPERATION_RUN,   /* the same */
	/* The runtime looks up the name of a reason to collect. */
	PROBE_REASON_ASKED, /* the reason */
	PROBE_REASON_NAMED, /* the name */

	/* The function's frame is the thread's newest. */
	PROBE_CALL,
	PROBE_RETURN,
	PROBE_MAYBE_CALL,  /* the code that runs next, which is a call's if that is its start */
	PROBE_NATIVE_CALL, /* the function, which is written in C and gets no frame */
	PROBE_TRACED,      /* the runtime's event, its frame, and who is told of it */
};

enum {
	PROBE_ARGUMENTS = 4,
	MAX_PROBE_SITES = 1 << 14,
	MAX_PROBED_THREADS = 1 << 15,
	MAX_LIVE_BLOCKS = 1 << 20,
	MAX_OPEN_PAIRS = 64,
	/* Probes can meet new stacks much faster than a timer can. */
	MAX_PROBE_COUNTS = 4 * MAX_COUNTS,
	NOTICE_RING_BYTES = 256 << 10,
};

struct probe_site {
	u32 role;
	/* Its hits are a sample already, and the default interval does not thin them. */
	u32 is_sparse;
	struct probe_argument arguments[PROBE_ARGUMENTS];
};

/*
 * Many sites share one of the kernel's events, and so one cookie: each event costs a descriptor for
 * every thread, and a tenth of a second to close. Where a site lies in its page tells it from the
 * rest. Return probes fire elsewhere, so those of one event are all alike.
 */
#define COOKIE_OF_RETURNS (1ULL << 32)

static inline u64 site_key(u64 cookie, u64 address)
{
	return cookie * PAGE_BYTES + (cookie & COOKIE_OF_RETURNS ? 0 : address % PAGE_BYTES);
}

enum argument_style {
	SHOW_NOTHING,
	/* Signed: an unsigned argument is narrower, or is better read in hex. */
	SHOW_NUMBER,
	SHOW_HEX,
	/* The argument points to a string in the target. */
	SHOW_TEXT,
	/* A tracepoint's field is a string, or says where in the record one is. */
	SHOW_FIELD_TEXT,
	SHOW_LOCATED_TEXT,
	/* Only in a leaf. */
	SHOW_UNREADABLE,
};

/* Read-only, set before the programs load. */
struct probe_settings {
	u32 style;
	/* The user gave -i. */
	u32 has_interval;
	u32 keeps_live;
	/* The field of a tracepoint that --arg names: value is its offset. */
	struct probe_argument field;
};

/* What the probes have cost the threads that hit them, and what they could not keep. */
struct probe_meter {
	u64 hits;
	u64 walk_ns;
	/* The CPU time of those threads, the probes' included. */
	u64 cpu_ns;
	u64 lost_threads;
	u64 lost_blocks;
	u64 lost_notices;
};

enum notice_kind {
	NOTICE_FORK,
	/* It has run another program, or loaded a library. */
	NOTICE_NEW_CODE,
	/* The same, and it has inherited no probes: it joined the target, or changed its user. */
	NOTICE_UNPROBED,
};

struct process_notice {
	u32 kind;
	u32 pid;
	u32 tid;
	u32 unused;
	/* On the monotonic clock. */
	u64 time_ns;
};

struct listed_thread {
	u32 pid;
	u32 tid;
};

struct block_key {
	u64 epoch;
	u64 address;
};

/* A sampled block that is not yet freed. Both numbers are scaled by the interval. */
struct live_block {
	struct count_key key;
	u64 bytes;
	u64 blocks;
};

enum pause_phase {
	PHASE_WHOLE,
	PHASE_MARKING,
	PHASE_SWEEPING,
};

/* What a runtime keeps of a pause of its collector. */
struct pause {
	/* Of the probe at its beginning. */
	u64 arguments[PROBE_ARGUMENTS];
	/* The runtime's own. */
	u64 before[2];
	/* The phase that it begins in. */
	u32 phase;
	/* A pause that begins deeper in the stack is part of this one. */
	u32 may_nest;
	/* How many collections began in it. */
	u32 collections;
	/* The latest reason whose name the thread looked up, and the address of that name. */
	u32 reason;
	u64 reason_name;
};

/*
 * A pause's leaf is a symbol. The runtime fills in its flags and parts; its first_line holds the
 * phase, and above that the class of the pause's length.
 */
enum {
	PHASE_BITS = 2,
	/* Each doubling of the length is cut into this power of two of classes. */
	LENGTH_CLASS_BITS = 4,
};

/* The leaves of calls: whether the stack's newest function runs on, or its caller does. */
enum {
	LEAF_RUNNING = 1,
	LEAF_RETURNING,
};
