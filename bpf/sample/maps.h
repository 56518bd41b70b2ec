/* The maps and shared memory that every event uses. */
#pragma once

#include "control.h"
#include "walk/walk.h"

extern const volatile struct settings settings;
extern volatile struct control control;

#define DEFINE_COUNTS(name)                                                                        \
	DEFINE_MAP(name, BPF_MAP_TYPE_HASH, 0, struct count_key, sizeof(struct amount), 0)

enum {
	SENT_IDS = 1 << 16,
	MAX_STACK_RECORD_BYTES = sizeof(struct raw_stack) + FRAME_ROOM * sizeof(struct raw_frame),
};

/* Scratch space. Not per CPU: a timer can interrupt a probe's walk, and a probe can be preempted.
 */
DEFINE_ARRAY(slots, struct walk, 0);
DEFINE_MAP(slot_turns, BPF_MAP_TYPE_ARRAY, BPF_F_MMAPABLE, u32, sizeof(struct slot_turn), 0);
/* The ids of stacks and symbols that user space has. One that is displaced is sent again. */
DEFINE_ARRAY(sent_ids, u64, SENT_IDS);

DEFINE_HASH(files, u64, struct file_info, MAX_FILES);
DEFINE_HASH(runtimes, u64, struct raw_runtime, 1024);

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

static inline u64 stack_record_bytes(const struct walk *w)
{
	return opaque(sizeof(w->stack) + w->frame_count * sizeof(struct raw_frame));
}

/* User space reads a ring a few times a second, and is woken only when that is too late. */
static __always_inline bool send_to(void *to, u64 room, void *record, u64 bytes, bool urgent)
{
	urgent = urgent || bpf_ringbuf_query(to, BPF_RB_AVAIL_DATA) > room / 4;
	return !bpf_ringbuf_output(to, record, bytes,
				   urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* For records that must stay in order with those of other CPUs. */
static __always_inline bool ring_send(void *record, u64 bytes, bool urgent)
{
	return send_to(&ring, RING_BYTES, record, bytes, urgent);
}

static inline void wake_user_space(void)
{
	ring_send(&(u64){ RECORD_WAKE_UP }, sizeof(u64), true);
}
