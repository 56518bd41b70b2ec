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

/* What a hit at a site means. An event may have roles of its own, in include/event. */
enum probe_role {
	/* Nothing: it is attached for its semaphore. */
	PROBE_IDLE,
	/* Its argument is the one that --arg names. */
	PROBE_HIT,
	FIRST_EVENT_ROLE,
};

enum {
	PROBE_ARGUMENTS = 4,
	MAX_PROBE_SITES = 1 << 14,
	MAX_PROBED_THREADS = 1 << 15,

	/* Probes can meet new stacks much faster than a timer can. */
	NOTICE_RING_BYTES = 256 << 10,
};

struct probe_site {
	u32 role;
	/* Its hits are a sample already, and the default interval does not thin them. */
	u16 is_sparse;
	/* It fires too often to stay in a busy target, and others take over when it is retired. */
	u16 is_provisional;
	struct probe_argument arguments[PROBE_ARGUMENTS];
};

/*
 * Many sites share one of the kernel's events, and so one cookie: each event costs a descriptor for
 * every thread, and a tenth of a second to close. Where a site lies in its page tells it from the
 * rest.
 */
static inline u64 site_key(u64 cookie, u64 address)
{
	return cookie * PAGE_BYTES + address % PAGE_BYTES;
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

/* What the probes have cost the threads that hit them, and what they could not keep. */
struct probe_meter {
	u64 hits;
	u64 walk_ns;
	/* The CPU time of those threads, the probes' included. */
	u64 cpu_ns;
	u64 lost_threads;

	u64 lost_notices;
	/* The provisional sites have used what their budget gives until then. */
	u64 spent_until_ns;
	/* They overdrew it. They count no more, and user space is to take them out. */
	u64 has_retired;
};

enum notice_kind {
	NOTICE_FORK,
	/* It has run another program, or loaded a library. */
	NOTICE_NEW_CODE,
	/* The same, and it has inherited no probes: it joined the target, or changed its user. */
	NOTICE_UNPROBED,
	/* See probe_meter.has_retired. */
	NOTICE_RETIRED,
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

/* An address in one process. */
struct address_key {
	u64 epoch;
	u64 address;
};
