/* The way out of the kernel. A stack's frames and a name cross once; after that, only counts. */
#include "sample/sample.h"

enum {
	FRAME_BYTES = FRAME_ROOM * sizeof(struct raw_frame),
	ROOT_BYTES = 4 * PAGE_BYTES,
	/* In a large frame, or next to SP, this many pages may be untouched, and then hold nothing.
	 */
	MAX_UNTOUCHED_PAGES = 16,
};

WALKER int push_kernel_frames(struct walk *w, u32 count)
{
	if (!w)
		return 0;
	for (u32 i = 0; i < MAX_KERNEL_FRAMES && i < count; i++)
		walk_push(w, RAW_KERNEL, w->scratch[i], 0);
	w->stack.kernel_count = w->frame_count;
	return 0;
}

/* User space reads the ring a few times a second, and is woken only when that is too late. */
static __always_inline bool send(void *record, u64 bytes, bool urgent)
{
	urgent = urgent || bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > RING_BYTES / 4;
	return !bpf_ringbuf_output(&ring, record, bytes,
				   urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline bool send_once(const struct walk *w, u64 id, void *record, u64 bytes,
				      bool urgent)
{
	u32 index = id % SENT_IDS;
	u64 *sent = bpf_map_lookup_elem(&sent_ids, &index);

	if (!sent || (*sent != (id ^ w->generation) && !send(record, bytes, urgent)))
		return false;
	*sent = id ^ w->generation;
	return true;
}

WALKER int env_send_symbol(struct walk *w)
{
	if (!w)
		return false;

	u64 bytes = opaque(offsetof(struct raw_symbol, text) + w->symbol.text_bytes);

	return bytes <= sizeof(w->symbol) && send_once(w, w->symbol.id, &w->symbol, bytes, false);
}

static inline u64 record_bytes(const struct walk *w)
{
	return opaque(sizeof(w->stack) + w->frame_count * sizeof(struct raw_frame) +
		      w->stack.copied_bytes);
}

/* Sends the copy so far, to make room for more. */
static __always_inline bool send_part(struct walk *w)
{
	u64 bytes = record_bytes(w);

	w->stack.type = RECORD_STACK_PART;
	if (bytes > sizeof(w->stack) + FRAME_BYTES ||
	    bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > RING_BYTES * 3 / 4 ||
	    !send(&w->stack, bytes, true))
		return false;
	w->stack.earlier_bytes += w->stack.copied_bytes;
	w->stack.copied_bytes = 0;
	return true;
}

/*
 * Copies the stack's next page to after the frames. scratch[0] counts absent ones in a row.
 * Past many it goes on at the root end: a runtime may keep its own stack in between.
 */
static inline int copy_next_page(struct walk *w)
{
	struct raw_stack *stack = &w->stack;
	u64 copied = stack->earlier_bytes + stack->copied_bytes;
	u64 address = raw_stack_copy_start(stack) + copied + stack->gap_bytes;
	u64 used = opaque(w->frame_count * sizeof(struct raw_frame) + stack->copied_bytes);

	if (address >= w->mapping.end)
		return STEP_DONE;
	if (used > FRAME_BYTES - PAGE_BYTES)
		return stack->copied_bytes && send_part(w) ? STEP_ON : STEP_DONE;

	bool near_root = w->mapping.end - address <= ROOT_BYTES;
	bool present = env_read(w, (char *)w->frames + used, PAGE_BYTES, address);

	w->scratch[0] = present ? 0 : w->scratch[0] + 1;
	if (near_root || w->scratch[0] <= MAX_UNTOUCHED_PAGES) {
		stack->copied_bytes += PAGE_BYTES;
	} else {
		stack->gap_at = copied;
		stack->gap_bytes = w->mapping.end - ROOT_BYTES - address;
	}
	return STEP_ON;
}

DEFINE_LOOP(copy_pages, copy_next_page)

/* No sample waits for a table: one that met a new file takes its stack memory along. */
WALKER int send_unfinished(struct walk *w)
{
	/* The rest of the ring is kept for names and finished stacks. */
	if (!w || bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > RING_BYTES / 2)
		return false;

	u64 id = w->stack.id;

	w->stack.stopped_ns = bpf_ktime_get_ns();
	w->stack.id = hash_mix(hash_mix(id, w->slot), w->stack.stopped_ns);
	w->scratch[0] = 0;
	if (walk_find_mapping(w, w->stack.registers.general[REGISTER_SP]))
		copy_pages(w, MAX_COPIED_BYTES / PAGE_BYTES);

	u64 bytes = record_bytes(w);

	w->stack.type = RECORD_UNFINISHED;
	if (bytes <= sizeof(w->stack) + FRAME_BYTES && send(&w->stack, bytes, true))
		return true;
	w->stack.type = RECORD_STACK;
	w->stack.id = id;
	w->stack.copied_bytes = 0;
	return false;
}

WALKER u64 submit_frames(struct walk *w)
{
	if (!w)
		return 0;

	struct raw_stack *stack = &w->stack;

	if (stack->native_end == END_UNKNOWN_FILE && send_unfinished(w))
		return stack->id;

	u64 bytes = record_bytes(w);

	walk_seal(w);
	if (bytes <= sizeof(*stack) + FRAME_BYTES &&
	    send_once(w, stack->id, stack, bytes, w->unchecked || w->urgent))
		return stack->id;
	count_loss(LOST_RING_FULL);
	return 0;
}

static __always_inline bool add_to(void *counts, u32 which, const struct count_key *key,
				   const struct amount *amount)
{
	struct amount *sum = bpf_map_lookup_elem(counts, key);

	if (!sum && !bpf_map_update_elem(counts, key, amount, BPF_NOEXIST)) {
		if (__sync_fetch_and_add(&control.counts_used[which], 1) == MAX_COUNTS / 2)
			wake_user_space();
		return true;
	}
	/* Another CPU may have just added the key. */
	sum = sum ?: bpf_map_lookup_elem(counts, key);
	if (!sum)
		return false;
	__sync_fetch_and_add(&sum->samples, amount->samples);
	for (u32 i = 0; i < MAX_VALUES; i++)
		__sync_fetch_and_add(&sum->values[i], amount->values[i]);
	return true;
}

WALKER int add_count(const struct count_key *key, const struct amount *amount)
{
	if (!key || !amount)
		return 0;

	struct count_key own_key = *key;
	struct amount own_amount = *amount;

	if (!(control.active_counts ? add_to(&counts_1, 1, &own_key, &own_amount)
				    : add_to(&counts_0, 0, &own_key, &own_amount)))
		count_loss(LOST_COUNTS_FULL);
	return 0;
}

WALKER int count_walk(struct walk *w, u64 leaf, s64 first, s64 second)
{
	u64 stack = submit_frames(w);

	if (w && stack)
		add_count(&(struct count_key){ stack, w->stack.thread, leaf, w->context },
			  &(struct amount){ 1, { first, second } });
	return 0;
}
