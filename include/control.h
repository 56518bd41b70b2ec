/* The settings, counters and map keys that user space shares with the BPF programs. */
#pragma once

#include "raw_stack.h"

enum target_kind {
	TARGET_EVERYTHING,
	TARGET_PROCESSES,
	TARGET_CGROUP,
};

enum {

	MAX_PROCESSES = 32768,
	/* The least room for keys in a counts map. It grows with the CPUs and the rate. */
	LEAST_COUNTS = 8192,
	MAX_FILES = 16384,

	/* A ring's size is a multiple of the page's. */
	LARGEST_PAGE_BYTES = 64 << 10,
	RING_BYTES = 4 << 20,
	/* On a machine with more, each so many have a ring of their own for stacks and symbols. */
	CPUS_PER_RING = 8,
	/* The most that an unfinished sample carries of a stack. rustc has frames of 540 KB. */
	MAX_COPIED_BYTES = 2 << 20,
};

/* Read-only, set before the programs load. */
struct settings {
	u64 cgroup_id;
	/* The running kernel's. PAGE_BYTES is only the least that it can be. */
	u64 page_bytes;
	u32 target;
	u32 slot_count;
	/* A probe takes about one hit in this many. */
	u32 interval;
	/* An enum argument_style. */
	u32 argument_style;
	/* Each time that a CPU has added so many keys, user space looks how full the counts are. */
	u32 keys_per_wake_up;
	/* 0 if all CPUs use the one ring. */
	u32 cpu_ring_count;
};

/* Each way to lose something. */
enum loss {
	LOST_NO_SLOT,
	LOST_RING_FULL,
	LOST_COUNTS_FULL,
	/* The timer did not fire, as the walk of its last tick was still going on. */
	LOST_TICK,
	/* Processes that could not be tracked, not samples. */
	LOST_PROCESS,
	/* The same for threads, where an event follows each. */
	LOST_THREAD,
	LOSS_KINDS,
};

/* A slot is the scratch space of one walk. Its turn is odd while it is in use. */
struct slot_turn {
	/* CPUs would fight over a cache line that held several. */
	_Alignas(64) u64 turn;
	/* What the slot's CPU has added to each counts map. */
	u32 new_keys[2];
	u64 reused_frames;
};

/* Memory that both sides read and write while the programs run. */
struct control {

	u64 lost[LOSS_KINDS];
	/* The profiler's PID namespace. */
	u64 namespace;
	u32 namespace_level;
	u32 recording;
	/* Which of the two counts maps is being filled. */
	u32 active_counts;
	/* With TARGET_PROCESSES, how many have not exited. */
	s32 living;
	/* The answer of identify_file. */
	u64 identified_file;
	/* Goes up after each change to the maps of files and runtimes. No copy may outlast it. */
	u64 catalog_changes;
	/* Mixed into the keys of what was sent and of caches. A new value forgets them all. */
	u64 generation;
};

/* In a context: the thread was asleep, or waiting for I/O. */
#define CONTEXT_AT_REST (1ULL << 62)

struct count_key {
	u64 stack;
	struct raw_thread thread;
	/* 0, or what the event shows below the stack. The event's name_leaf says what it means. */
	u64 leaf;
	/* 0, or a time that shows what the thread was working for. It becomes a sample's labels. */
	u64 context;
};

enum {
	MAX_VALUES = 4
};

struct amount {
	/* How many stacks were taken. The summary and the statistics count these. */
	u64 samples;
	/* Those that the event declares, already scaled by its interval. */
	s64 values[MAX_VALUES];
};

/* A process of the target, keyed by the kernel's own id for it. */
struct tracked_process {
	/* Tells it from an earlier process of the same id. */
	u64 start_time;
	/* New with every fork and exec. What is remembered about addresses is keyed by it. */
	u64 epoch;
	/* Those that it has been seen to run, for walks that do not meet their code. */
	struct runtime_place runtimes[MAX_RUNTIMES];
	/* A command that the profiler has forked, but that is not yet running. */
	u32 awaits_exec;
	u32 exited;
	/* The user gave its pid, or it is the command. Its entry outlasts it. */
	u64 is_named;
	/* For its samples: when it last read or answered a request, by the monotonic clock; or 0.
	 */
	u64 context;
};

/*
 * What the adopt_processes iterator writes for each process of the target, and once more for each
 * of its other threads that is running.
 */
struct adopted_process {
	u32 pid;
	u32 key;
	/* On a CPU, or queued for one. */
	u32 running;
};

enum {
	MAX_SNAPSHOT_KERNEL_FRAMES = 64
};

/* What the snapshot_threads iterator writes for each thread. */
struct thread_snapshot {
	struct raw_thread thread;
	/* Stale while the thread is on a CPU. */
	struct registers registers;
	u64 epoch;
	u64 switches;
	s64 system_call;
	/* Its id in its own PID namespace. */
	u64 own_tid;
	/* An enum thread_state, as far as the kernel knows. */
	u32 state;
	/* A user stack exists, and is 64-bit. If not, this is how its walk ends. */
	u16 walkable;
	u16 end;
	u32 kernel_count;
	u64 kernel_frames[MAX_SNAPSHOT_KERNEL_FRAMES];
};
