/*
 * -e rss. The tracepoint rss_stat says that a count of pages has changed, but neither by how much
 * nor where. So it only adds the change to the thread's account, and the end of the fault or of the
 * system call, which knows the addresses, settles that. User space keeps the places.
 */
#include "event/rss.h"

#include "event/memory_calls.h"
#include "probe/hit.h"
#include "sample/page_counts.h"

enum {
	/* Anonymous and swapped pages. They are added up, so that swapping changes nothing. */
	COUNTS = 2,
	/* MADV_DONTNEED and MADV_DONTNEED_LOCKED */
	ADVICE_DISCARD = 4,
	ADVICE_DISCARD_LOCKED = 24,
	MAX_ERROR_NUMBER = 4095,
	/* Twice what a thread or a CPU adds to the shared count at once. */
	MOST_OWED_PAGES = 132,
};

/* One address space of the target, as it was last seen. */
struct space {
	u64 epoch;
	s64 shared[COUNTS];
	u64 heap_end;
	/* The pages that it has gained since its last sample, and how many will make the next. */
	u64 unsampled;
	u64 threshold;
};

struct part_key {
	u64 epoch;
	u32 cpu;
	u32 member;
};

DEFINE_MAP(rss_spaces, BPF_MAP_TYPE_LRU_HASH, 0, u64, sizeof(struct space), 0);
/* Each CPU's part of a count, as it was last seen. */
DEFINE_MAP(rss_parts, BPF_MAP_TYPE_LRU_HASH, 0, struct part_key, sizeof(s64), 0);

static volatile u32 rss_counts_are_unknown = 0;
/* Changes that the ring had no room for. */
static volatile u64 rss_lost_changes = 0;

struct account {
	/* Since it was last settled. */
	s64 pages;
	u32 has_changed;
	/* Whether own_part has been read. */
	u32 is_open;
	/* The range of the munmap that is under way has been sent. */
	u64 has_unmapped;
	s64 own_part;
	struct memory_call call;
	struct rss_change change;
};

DEFINE_PROBE_STATE(account_of, struct account)

/* probe_current costs as much as the rest of a hit, so most hits go without. */
static __always_inline struct probe_thread *current_thread(struct task_struct *task)
{
	const struct tracked_process *process = find_current_target(task);

	if (!process)
		return NULL;

	struct probe_thread *t = bpf_map_lookup_elem(&probe_threads, &(u32){ task->pid });

	return t && t->epoch == process->epoch ? t : probe_current();
}

static __always_inline u64 current_mm(void)
{
	return (u64)BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), mm);
}

/* At random, so that no rhythm of the target can fall in step with it. */
static __always_inline u64 next_threshold(void)
{
	return 1 + bpf_get_prandom_u32() % (2 * (u64)settings.interval - 1);
}

static __always_inline struct space *own_space(const struct probe_thread *t, u64 mm)
{
	struct space *space = bpf_map_lookup_elem(&rss_spaces, &mm);

	if (space && space->epoch == t->epoch)
		return space;

	struct space fresh = { t->epoch,
			       { shared_pages(mm, MM_ANONPAGES), shared_pages(mm, MM_SWAPENTS) },
			       BPF_CORE_READ((struct mm_struct *)mm, brk),
			       .threshold = next_threshold() };

	rss_counts_are_unknown = !counts_by_cpu() && !counts_by_thread();
	bpf_map_update_elem(&rss_spaces, &mm, &fresh, BPF_ANY);
	return bpf_map_lookup_elem(&rss_spaces, &mm);
}

static __always_inline s64 shared_change(struct space *space, u64 mm, u32 member)
{
	s64 now = shared_pages(mm, member);

	return now - __sync_lock_test_and_set(&space->shared[member == MM_SWAPENTS], now);
}

/* How many pages the change was of that has just been made on this CPU. */
WALKER s64 measure_change(struct space *space, u64 mm, u32 member)
{
	if (!space)
		return 0;
	if (!counts_by_cpu())
		return shared_change(space, mm, member);

	struct part_key key = { space->epoch, bpf_get_smp_processor_id(), member };
	s64 *seen = bpf_map_lookup_elem(&rss_parts, &key);
	s64 part = this_cpus_pages(mm, member);
	/* With a part left over, any change in the shared number is another CPU's. */
	s64 pages = part ? 0 : shared_change(space, mm, member);

	if (!seen) {
		bpf_map_update_elem(&rss_parts, &key, &part, BPF_ANY);
		return pages ?: member == MM_ANONPAGES;
	}
	pages += part - *seen;
	*seen = part;
	return pages;
}

WALKER int send_change(struct probe_thread *t, u32 kind, u64 address, u64 length)
{
	if (!t)
		return 0;

	struct rss_change *change = &account_of(t)->change;

	change->type = RECORD_EVENT;
	change->kind = kind;
	change->start = (struct address_key){ t->epoch, address };
	change->length = length;
	if (!ring_send(change, sizeof(*change), false))
		__sync_fetch_and_add(&rss_lost_changes, 1);
	return 0;
}

static __always_inline u64 whole_pages(u64 bytes)
{
	return (bytes + settings.page_bytes - 1) & -settings.page_bytes;
}

/* Not at the call's end, when another thread may have mapped and touched the range anew. */
static __always_inline void follow_unmap(struct probe_thread *t, struct task_struct *task)
{
	const struct pt_regs *saved = saved_registers(task);

	if (account_of(t)->has_unmapped || memory_call_kind(saved) != MEMORY_UNMAP)
		return;

	struct memory_call call = saved_memory_call(saved);

	account_of(t)->has_unmapped = true;
	send_change(t, RSS_RELEASED, call.address, whole_pages(call.length));
}

/* Another task's changes, as in reclaim, and those of fork, exec and exit, go to no account. */
SEC("raw_tp/rss_stat")
int on_page_count(struct bpf_raw_tracepoint_args *context)
{
	u64 mm = context->args[0];
	u32 member = context->args[1];

	if (member != MM_ANONPAGES && member != MM_SWAPENTS)
		return 0;

	struct probe_thread *t = current_thread(bpf_get_current_task_btf());

	if (!t || mm != current_mm()) {
		measure_change(bpf_map_lookup_elem(&rss_spaces, &mm), mm, member);
		return 0;
	}
	account_of(t)->pages += measure_change(own_space(t, mm), mm, member);
	account_of(t)->has_changed = true;
	follow_unmap(t, bpf_get_current_task_btf());
	return 0;
}

/*
 * Empties the account, and gives the pages that the thread has added. A fault frees none, so a
 * small loss there is a batch that another thread saw first, and is made up from the next faults.
 */
static __always_inline u64 settle(struct account *account, bool is_fault)
{
	s64 part = this_threads_pages(MM_ANONPAGES) + this_threads_pages(MM_SWAPENTS);
	s64 pages = account->pages + (account->is_open ? part - account->own_part : 0);

	account->pages = is_fault && pages < 0 && pages >= -MOST_OWED_PAGES ? pages : 0;
	account->has_changed = account->has_unmapped = 0;
	account->own_part = part;
	account->is_open = true;
	return pages > 0 ? pages : 0;
}

/*
 * True if a stack is to be taken, which then stands for all the pages since the last. Growth of a
 * whole interval stands for itself alone, or it would draw the small steps around it to itself.
 */
WALKER int sample_growth(struct probe_thread *t, u64 pages, u64 address, u64 length)
{
	struct space *space = t && pages ? own_space(t, current_mm()) : NULL;

	if (!space)
		return false;
	if (pages < settings.interval) {
		if (__sync_fetch_and_add(&space->unsampled, pages) + pages < space->threshold)
			return false;
		pages = __sync_lock_test_and_set(&space->unsampled, 0);
		space->threshold = next_threshold();
	}

	struct rss_change *change = &account_of(t)->change;

	change->start.address = address;
	change->length = length;
	change->bytes = pages * settings.page_bytes;
	return pages && probe_admit();
}

WALKER int count_growth(struct walk *w, struct probe_thread *t)
{
	if (!w || !t)
		return 0;

	struct rss_change *change = &account_of(t)->change;

	t->amount = (struct amount){ 1, { 0, (s64)change->bytes } };
	if (probe_submit(w, t, 0)) {
		add_count(&t->key, &t->amount);
		change->key = t->key;
		send_change(t, RSS_GROWN, change->start.address, change->length);
	}
	probe_release(w, t);
	return 0;
}

WALKER int end_fault(struct probe_thread *t, u64 address)
{
	if (!t)
		return false;

	u64 pages = settle(account_of(t), true);
	/* A huge page is aligned to its size. */
	u64 length = pages & (pages - 1) ? settings.page_bytes : pages * settings.page_bytes;

	return sample_growth(t, pages, address & -length, length);
}

/* It fires once the fault has been served. */
SEC("perf_event")
int on_minor_fault(struct perf_sample *context)
{
	struct probe_thread *t = current_thread(bpf_get_current_task_btf());

	if (t && end_fault(t, context->address))
		count_growth(probe_walk(context, t, false), t);
	return 0;
}

static __always_inline void follow_remap(struct probe_thread *t, const struct memory_call *call)
{
	u64 before = whole_pages(call->length), after = whole_pages(call->third);

	if (after < before)
		send_change(t, RSS_RELEASED, call->address + after, before - after);
	if (call->result == call->address)
		return;
	account_of(t)->change.destination = call->result;
	send_change(t, RSS_RELEASED, call->result, after);
	send_change(t, RSS_MOVED, call->address, before);
}

/* Leaves the range between the old end and the new one in the call. */
static __always_inline void follow_break(struct probe_thread *t, struct memory_call *call)
{
	struct space *space = own_space(t, current_mm());
	u64 after = whole_pages(call->result);
	u64 before = space ? whole_pages(space->heap_end) : after;

	if (space)
		space->heap_end = after;
	call->address = after < before ? after : before;
	call->length = after < before ? before - after : after - before;
}

static __always_inline bool empties_its_range(const struct memory_call *call)
{
	if (call->kind == MEMORY_ADVISE)
		return (u32)call->third == ADVICE_DISCARD ||
		       (u32)call->third == ADVICE_DISCARD_LOCKED;
	return call->result < -(u64)MAX_ERROR_NUMBER &&
	       (call->kind == MEMORY_MAP || call->kind == MEMORY_BREAK);
}

WALKER int end_memory_call(struct probe_thread *t)
{
	if (!t)
		return false;

	struct account *account = account_of(t);
	struct memory_call *call = &account->call;
	bool has_changed = account->has_changed;
	u64 pages = settle(account, false);

	if (call->kind == MEMORY_REMAP && call->result < -(u64)MAX_ERROR_NUMBER) {
		follow_remap(t, call);
		call->address = call->result;
		call->length = call->third;
	} else if (call->kind == MEMORY_BREAK) {
		follow_break(t, call);
	} else if (call->kind == MEMORY_MAP) {
		call->address = call->result;
	} else if (call->kind == MEMORY_LOCK_ALL) {
		call->length = 0;
	}
	if (has_changed && empties_its_range(call)) {
		send_change(t, RSS_RELEASED, call->address, whole_pages(call->length));
		if (call->kind == MEMORY_ADVISE)
			return false;
	}
	return call->kind != MEMORY_UNMAP &&
	       sample_growth(t, pages, call->address, whole_pages(call->length));
}

SEC("tp_btf/sys_exit")
int on_memory_call(u64 *context)
{
	const struct pt_regs *saved = (const struct pt_regs *)context[0];

	if (memory_call_kind(saved) == MEMORY_CALL_NONE)
		return 0;

	struct probe_thread *t = current_thread(bpf_get_current_task_btf());

	if (!t)
		return 0;
	account_of(t)->call = saved_memory_call(saved);
	if (end_memory_call(t))
		count_growth(probe_walk(context, t, false), t);
	return 0;
}
