/* The maps and shared memory. The definitions are weak, so the linker makes one map of each. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "code.h"
#include "control.h"
#include "unwind.h"

extern const volatile struct settings settings;
extern volatile struct control control;

/* Sizes of 0 are set by user space. */
#define DEFINE_MAP(name, map_type, flags, key_type, value_bytes, entries)                          \
	struct {                                                                                   \
		__uint(type, map_type);                                                            \
		__uint(map_flags, flags);                                                          \
		__uint(key_size, sizeof(key_type));                                                \
		__uint(value_size, value_bytes);                                                   \
		__uint(max_entries, entries);                                                      \
	} name __weak SEC(".maps")

#define DEFINE_ARRAY(name, value_type, entries)                                                    \
	DEFINE_MAP(name, BPF_MAP_TYPE_ARRAY, 0, u32, sizeof(value_type), entries)
#define DEFINE_HASH(name, key_type, value_type, entries)                                           \
	DEFINE_MAP(name, BPF_MAP_TYPE_HASH, BPF_F_NO_PREALLOC, key_type, sizeof(value_type),       \
		   entries)
#define DEFINE_COUNTS(name)                                                                        \
	DEFINE_MAP(name, BPF_MAP_TYPE_HASH, 0, struct count_key, sizeof(struct amount), MAX_COUNTS)

enum {
	SENT_IDS = 1 << 16
};

/* Scratch space. Not per CPU: a timer can interrupt a probe's walk, and a probe can be preempted.
 */
DEFINE_ARRAY(slots, struct walk, 0);
DEFINE_ARRAY(shared_cache, struct cache_entry, CACHE_ENTRIES);
/* The ids of stacks and symbols that user space has. One that is displaced is sent again. */
DEFINE_ARRAY(sent_ids, u64, SENT_IDS);

DEFINE_HASH(files, u64, struct file_info, MAX_FILES);
DEFINE_HASH(runtimes, u64, struct raw_runtime, 1024);
DEFINE_HASH(unwind_nodes, struct unwind_key, struct unwind_node, MAX_UNWIND_NODES);
DEFINE_HASH(processes, u32, struct tracked_process, MAX_PROCESSES);
/* The pids that the user named, each with its awaits_exec. */
DEFINE_HASH(wanted_pids, u32, u32, 0);

/* One is filled while user space empties the other. */
DEFINE_COUNTS(counts_0);
DEFINE_COUNTS(counts_1);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_BYTES);
} ring __weak SEC(".maps");

static inline void count_loss(enum loss loss)
{
	__sync_fetch_and_add(&control.lost[loss], 1);
}

static inline void wake_user_space(void)
{
	u64 record = RECORD_WAKE_UP;

	bpf_ringbuf_output(&ring, &record, sizeof(record), BPF_RB_FORCE_WAKEUP);
}
