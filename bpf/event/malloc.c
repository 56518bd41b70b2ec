/* The trigger for malloc and its kin, and the table of blocks that are still held. */
#include "event/malloc.h"
#include "arch_calls.h"
#include "probe/hit.h"
#include "sample/page_counts.h"

DEFINE_HASH(live_blocks, struct address_key, struct live_block, 0);
/* By epoch. */
DEFINE_HASH(memory_uses, u64, struct memory_use, 0);

static const volatile u32 malloc_keeps_live = 0;
/* Where returns are not probed, a request for more than this is taken to fail. */
static const volatile u64 malloc_most_bytes = 0;
/* Those that the table had no room for, and those whose call ended where no probe is. */
static volatile u64 malloc_lost_blocks = 0;
static volatile u64 malloc_unseen_blocks = 0;

enum {
	/* Each further this many bytes make a block as likely to be taken as one more small one. */
	BYTES_PER_CHANCE = 1024,
	/* How much stack one allocation function uses before it calls another. */
	MAX_INNER_DISTANCE = 256,
};

/* The thread's latest call that was not made by another allocation function. */
struct malloc_call {
	u64 function;
	struct call_frame frame;
	u64 bytes;
	/* It has not returned. Known only where returns are probed. */
	u32 is_open;
	u32 role;
	u64 pointer_argument;
	/* The new block, and the one that realloc was given. Either may have no stack. */
	struct live_block block;
	struct live_block old_block;
};

DEFINE_PROBE_STATE(call_of, struct malloc_call)

/* realloc and calloc may pass their work on to malloc, by a call or a jump. */
static __always_inline bool is_inner_call(struct probe_thread *t, u64 bytes)
{
	const struct malloc_call *outer = call_of(t);
	u64 distance = outer->frame.stack_pointer - t->registers.general[REGISTER_SP];

	if (distance > MAX_INNER_DISTANCE || outer->function == t->registers.pc)
		return false;
	return (malloc_keeps_live ? outer->is_open : bytes == outer->bytes) &&
	       call_is_under_way(&outer->frame);
}

static __always_inline void hold(struct probe_thread *t, u64 address,
				 const struct live_block *block)
{
	struct live_block copy = *block;

	copy.place = (struct address_key){ t->epoch, address };
	if (copy.key.stack && bpf_map_update_elem(&live_blocks, &copy.place, &copy, BPF_ANY))
		__sync_fetch_and_add(&malloc_lost_blocks, 1);
}

/* Before the allocator can hand the address to another thread. */
WALKER int forget_block(struct probe_thread *t, u64 address)
{
	if (!t || !malloc_keeps_live)
		return 0;

	struct address_key key = { t->epoch, address };
	const struct live_block *block = bpf_map_lookup_elem(&live_blocks, &key);

	if (!block)
		return 0;
	if (t->role == PROBE_REALLOC)
		call_of(t)->old_block = *block;
	bpf_map_delete_elem(&live_blocks, &key);
	return 0;
}

/* At a thread's first call, and at the exit. */
WALKER int note_memory_use(struct probe_thread *t)
{
	if (!t || !malloc_keeps_live)
		return 0;

	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	const struct tracked_process *process = find_tracked(leader);
	u64 mm = (u64)BPF_CORE_READ(task, mm);
	s64 pages = shared_pages(mm, MM_ANONPAGES) + shared_pages(mm, MM_SWAPENTS);
	u64 bytes = pages > 0 ? pages * settings.page_bytes : 0;
	/* A named process that user space did not measure has run a new program since. */
	struct memory_use first = { t->epoch, process && process->is_named ? 0 : bytes, 0,
				    visible_id((u64)leader) };

	bpf_map_update_elem(&memory_uses, &first.epoch, &first, BPF_NOEXIST);

	struct memory_use *use = bpf_map_lookup_elem(&memory_uses, &first.epoch);

	if (use && t->role == PROBE_EXITING)
		use->at_exit = bytes;
	return 0;
}

/* True if the call's stack is to be taken. */
WALKER int begin_malloc(struct probe_thread *t)
{
	u64 bytes = t ? t->arguments[0] * t->arguments[1] : 0;

	if (!t || is_inner_call(t, bytes))
		return false;

	struct malloc_call *call = call_of(t);

	u64 interval = settings.interval / (1 + bytes / BYTES_PER_CHANCE) ?: 1;

	if (!call->function)
		note_memory_use(t);
	if (malloc_keeps_live && call->is_open && call->block.key.stack)
		__sync_fetch_and_add(&malloc_unseen_blocks, 1);
	*call = (struct malloc_call){ t->registers.pc, frame_at_entry(&t->registers),
				      bytes,           true,
				      t->role,         t->arguments[2] };
	if (t->role == PROBE_REALLOC)
		forget_block(t, call->pointer_argument);
	call->block.bytes = bytes * interval;
	call->block.blocks = interval;
	/* The product may have wrapped, and no address space is as large as that. */
	if ((t->arguments[0] >> 32 && t->arguments[1] >> 16) ||
	    (t->arguments[1] >> 32 && t->arguments[0] >> 16) ||
	    (t->arguments[0] | t->arguments[1] | bytes) >> USER_ADDRESS_BITS)
		return false;
	if (!malloc_keeps_live && bytes > malloc_most_bytes)
		return false;
	/* With no size, realloc frees. */
	return (bytes || t->role != PROBE_REALLOC) && one_in(interval);
}

WALKER int count_malloc(struct walk *w, struct probe_thread *t)
{
	if (!w || !t)
		return 0;

	struct live_block *block = &call_of(t)->block;
	s64 bytes = (s64)block->bytes, blocks = (s64)block->blocks;

	if (probe_submit(w, t, 0)) {
		block->key = t->key;
		t->amount = malloc_keeps_live ? (struct amount){ 1, { 0, 0, bytes, blocks } }
					      : (struct amount){ 1, { bytes, blocks } };
		if (!malloc_keeps_live)
			add_count(&t->key, &t->amount);
	}
	probe_release(w, t);
	return 0;
}

WALKER int end_malloc(struct probe_thread *t)
{
	struct malloc_call *call = t ? call_of(t) : NULL;

	if (!call || !call->is_open || !call_is_returning(&call->frame, &t->registers))
		return 0;

	u64 address = t->arguments[0];

	call->is_open = false;
	if (call->role == PROBE_MALLOC_INDIRECT)
		address = (u32)address ? 0 : user_word(call->pointer_argument);
	if (address && call->block.key.stack)
		probe_count(t);
	if (address)
		hold(t, address, &call->block);
	else if (call->bytes)
		hold(t, call->pointer_argument, &call->old_block);
	return 0;
}

SEC("uprobe")
int on_malloc(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (t && t->role == PROBE_FREE)
		forget_block(t, t->arguments[0]);
	else if (t && t->role == PROBE_MALLOC_RETURN)
		end_malloc(t);
	else if (t && t->role == PROBE_EXITING)
		note_memory_use(t);
	else if (t && begin_malloc(t))
		count_malloc(probe_walk(context, t, false), t);
	return 0;
}
