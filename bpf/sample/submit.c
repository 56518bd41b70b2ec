/* The way out of the kernel. A stack's frames and a name cross once; after that, only counts. */
#include "sample/late.h"
#include "sample/sample.h"

/* A ring has a lock, and most samples of a real program have a new stack to send. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(key_size, sizeof(u32));
	__uint(max_entries, 1);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_RINGBUF);
			__uint(max_entries, LARGEST_PAGE_BYTES);
		});
} cpu_rings SEC(".maps");

static __always_inline bool send_by_cpu(void *record, u64 bytes, bool urgent)
{
	if (!settings.cpu_ring_count)
		return ring_send(record, bytes, urgent);

	u32 index = bpf_get_smp_processor_id() / CPUS_PER_RING % settings.cpu_ring_count;
	void *own = bpf_map_lookup_elem(&cpu_rings, &index);

	return own && send_to(own, bpf_ringbuf_query(own, BPF_RB_RING_SIZE), record, bytes, urgent);
}

WALKER int push_kernel_frames(struct walk *w, u32 count)
{
	if (!w)
		return 0;
	for (u32 i = 0; i < MAX_KERNEL_FRAMES && i < count; i++)
		walk_push(w, RAW_KERNEL, w->scratch[i], 0);
	w->stack.kernel_count = w->frame_count;
	return 0;
}

static __always_inline bool send_once(const struct walk *w, u64 id, void *record, u64 bytes,
				      bool urgent)
{
	u32 index = id % SENT_IDS;
	u64 *sent = bpf_map_lookup_elem(&sent_ids, &index);

	if (!sent || *sent == (id ^ w->generation))
		return sent != NULL;
	if (!send_by_cpu(record, bytes, urgent))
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

WALKER u64 submit_frames(struct walk *w)
{
	if (!w)
		return 0;

	struct raw_stack *stack = &w->stack;

	if (stack->native_end == END_UNKNOWN_FILE && send_unfinished(w))
		return stack->id;

	u64 bytes = stack_record_bytes(w);

	walk_seal(w);
	if (bytes <= MAX_STACK_RECORD_BYTES &&
	    send_once(w, stack->id, stack, bytes, w->unchecked || w->urgent))
		return stack->id;
	count_loss(LOST_RING_FULL);
	return 0;
}

static __always_inline void count_new_key(u32 which)
{
	struct slot_turn *own = bpf_map_lookup_elem(&slot_turns, &(u32){ own_slot() });

	if (own &&
	    (__sync_fetch_and_add(&own->new_keys[which], 1) + 1) % settings.keys_per_wake_up == 0)
		send_by_cpu(&(u64){ RECORD_WAKE_UP }, sizeof(u64), true);
}

static __always_inline bool add_to(void *counts, u32 which, const struct count_key *key,
				   const struct amount *amount)
{
	struct amount *sum = bpf_map_lookup_elem(counts, key);

	if (!sum && !bpf_map_update_elem(counts, key, amount, BPF_NOEXIST)) {
		count_new_key(which);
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
