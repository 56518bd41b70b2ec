/*
 * The trigger for a runtime's allocations. Once the probes on every object are retired, a sample is
 * the object that finds its free list empty. It stands for the objects of its size that were made
 * since the last such sample. Its class is not in sight there, so that is read at the next hit,
 * which comes before any collection could free it. The runtime makes these hits one at a time.
 */
#include "event/alloc.h"
#include "probe/hit.h"
#include "walk/events.h"

/* By epoch. */
DEFINE_MAP(process_refills, BPF_MAP_TYPE_LRU_HASH, 0, u64, sizeof(struct refills), 0);

/* The user gave -i. */
static const volatile u32 alloc_has_interval = 0;

/* Too large for the stack. */
static struct refills no_refills;

enum {
	/* Fewer objects are not worth a walk. It varies by half, so as to have no rhythm of its
	 * own. */
	LEAST_WEIGHT = 512,
	/* Once a process has this many samples, it is walked about once in that time at most. */
	ENOUGH_SAMPLES = 2048,
	WALK_EVERY_NS = 2000 * NS_PER_US,
	MAX_THINNING = 64,
	GAPS_IN_MEAN = 32,
};

static __always_inline u32 interval_of(const struct probe_thread *t)
{
	return t->is_sparse && !alloc_has_interval ? 1 : settings.interval;
}

static __always_inline struct refills *refills_of(const struct probe_thread *t)
{
	u64 epoch = t->epoch;
	struct refills *refills = bpf_map_lookup_elem(&process_refills, &epoch);

	if (refills)
		return refills;
	bpf_map_update_elem(&process_refills, &epoch, &no_refills, BPF_NOEXIST);
	return bpf_map_lookup_elem(&process_refills, &epoch);
}

static __always_inline void note_sample(struct refills *refills)
{
	u64 bit = hash_mix(refills->key.stack, refills->object) % SEEN_SAMPLE_BITS;
	u8 *seen = &refills->seen_samples[bounded(bit / 8, sizeof(refills->seen_samples))];

	refills->new_samples += !(*seen >> bit % 8 & 1);
	*seen |= 1 << bit % 8;
	refills->samples++;
	refills->weights += refills->weight;
	refills->squares += refills->weight * refills->weight;
}

static __always_inline void count_last_sample(struct walk *w, struct probe_thread *t,
					      struct refills *refills)
{
	if (!refills->object)
		return;
	t->key = refills->key;
	t->key.leaf = ask_runtime(HAS_REFILLS, 0, object_leaf, w, refills->object);
	t->amount = (struct amount){ 1, { (s64)refills->weight } };
	add_count(&t->key, &t->amount);
	note_sample(refills);
	refills->object = 0;
}

/* As its marking ends, the collector takes back what is left of each batch. */
WALKER int follow_batch(struct walk *w, struct batch *batch, int is_cut, int may_be_cut)
{
	if (!w || !batch || !batch->object)
		return 0;
	if (is_cut) {
		batch->owed += batch->slots > batch->unused ? batch->slots - batch->unused : 0;
		batch->object = batch->slots = 0;
	} else if (may_be_cut) {
		batch->unused = ask_runtime(HAS_REFILLS, 0, free_slots, w, batch->object,
					    batch->slot_bytes);
	}
	return 0;
}

/* Does what the last hit had to leave undone. Inlined, as naming a class needs the levels of calls.
 */
static __always_inline void catch_up(struct probe_thread *t, struct refills *refills)
{
	struct walk *w = probe_claim(t);

	if (!w)
		return;

	int state = ask_runtime(HAS_REFILLS, COLLECTOR_IDLE, collector_state, w);
	struct collections collections = { 0 };

	ask_runtime(HAS_LIVE_OBJECTS, 0, read_collections, w, &collections);

	u64 markings = collections.begun - (state == COLLECTOR_MARKING);
	bool is_cut = refills->has_unused && markings != refills->markings;

	count_last_sample(w, t, refills);
	refills->markings = markings;
	refills->has_unused = t->role == PROBE_COLLECTING && state != COLLECTOR_SWEEPING;
	for (u32 i = 0; i < MAX_SLOT_SIZES; i++)
		follow_batch(w, &refills->batches[i], is_cut, refills->has_unused);
	probe_release(w, t);
}

/* Gives the objects that a sample here would stand for, or 0 if they are too few as yet. */
WALKER u32 begin_batch(struct probe_thread *t, struct refills *refills)
{
	for (u32 i = 0; t && refills && i < MAX_SLOT_SIZES; i++) {
		struct batch *batch = &refills->batches[i];
		u32 count = t->arguments[1], slot_bytes = t->arguments[2];

		if (batch->slot_bytes && batch->slot_bytes != slot_bytes)
			continue;

		/* The first makes up for the batch before it and the last, which are seen in part.
		 */
		u32 owed = batch->slot_bytes ? batch->owed + batch->slots : count;
		u32 least = LEAST_WEIGHT / 2 + bpf_get_prandom_u32() % LEAST_WEIGHT;

		*batch = (struct batch){ t->arguments[0], slot_bytes, count,
					 .owed = owed < least ? owed : 0 };
		return owed - batch->owed;
	}
	return 0;
}

/* It goes by what is past, so the chance that it gives owes nothing to the present object. */
static __always_inline u32 thinning_of(struct refills *refills)
{
	u64 now = bpf_ktime_get_ns(), gap = now - refills->last_offer_ns;

	refills->last_offer_ns = now;
	if (gap > (u64)WALK_EVERY_NS * GAPS_IN_MEAN)
		gap = (u64)WALK_EVERY_NS * GAPS_IN_MEAN;
	refills->mean_gap_ns = (refills->mean_gap_ns * (GAPS_IN_MEAN - 1) + gap) / GAPS_IN_MEAN;
	if (refills->samples < ENOUGH_SAMPLES)
		return 1;
	return 1 + WALK_EVERY_NS / (refills->mean_gap_ns + WALK_EVERY_NS / MAX_THINNING);
}

/* True if the stack is to be taken. */
WALKER int follow_refills(struct probe_thread *t)
{
	struct refills *refills = t && probe_meter.has_retired ? refills_of(t) : NULL;

	if (!refills)
		return false;
	if (refills->object || refills->has_unused || t->role == PROBE_COLLECTING)
		catch_up(t, refills);

	u64 objects = t->role == PROBE_REFILL && t->arguments[1] ? begin_batch(t, refills) : 0;

	if (!objects)
		return false;

	u32 thinning = thinning_of(refills);

	refills->weight = objects * thinning;
	return one_in(thinning);
}

WALKER int keep_sample(struct walk *w, struct probe_thread *t)
{
	struct refills *refills = w && t ? refills_of(t) : NULL;

	if (refills && probe_submit(w, t, 0)) {
		refills->key = t->key;
		refills->object = t->arguments[0];
	}
	return 0;
}

WALKER int count_allocation(struct walk *w, struct probe_thread *t)
{
	if (!w || !t)
		return 0;

	u64 klass = t->arguments[0], scale = interval_of(t);
	u64 leaf = ask_runtime(HAS_ALLOCATIONS, 0, allocation_leaf, w, klass, t->arguments[1]);

	t->amount = (struct amount){ 1, { (s64)scale } };
	if (t->role == PROBE_NEW_BYTES) {
		t->amount.values[0] = (s64)(scale * t->arguments[1]);
		t->amount.values[1] = (s64)(scale * t->arguments[1] / (t->arguments[2] ?: 1));
	}
	if (probe_submit(w, t, leaf))
		add_count(&t->key, &t->amount);
	return 0;
}

static __always_inline bool wants_stack(struct probe_thread *t)
{
	if (t->role == PROBE_REFILL || t->role == PROBE_COLLECTING)
		return follow_refills(t);
	return one_in(interval_of(t));
}

SEC("uprobe")
int on_alloc(void *context)
{
	struct probe_thread *t = probe_hit(context);
	struct walk *w = t && wants_stack(t) ? probe_walk(context, t, false) : NULL;

	if (!w)
		return 0;
	if (t->role == PROBE_REFILL)
		keep_sample(w, t);
	else
		count_allocation(w, t);
	probe_release(w, t);
	return 0;
}
