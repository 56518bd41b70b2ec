/*
 * -e alloc --live. A sampled object is kept under its address until another is made or moved there,
 * or its slot is free when a collection has finished sweeping.
 */
#include "event/alloc.h"
#include "probe/hit.h"
#include "walk/events.h"

DEFINE_HASH(live_objects, struct address_key, struct live_object, 0);
/* By site_of, how many sampled objects have died. */
DEFINE_MAP(site_deaths, BPF_MAP_TYPE_LRU_HASH, 0, u64, sizeof(u64), 0);

static volatile struct live_gaps alloc_gaps = { 0 };

struct allocation {
	/* It has begun, and its object has not been seen. */
	u32 is_open;
	/* Its stack is in t->key. */
	u32 is_sampled;
	u64 klass;
	/* Scratch space. */
	struct live_object object;
	struct collections now;
};

DEFINE_PROBE_STATE(allocation_of, struct allocation)

static __always_inline void bury(const struct live_object *object)
{
	struct address_key place = object->place;
	u64 site = site_of(&object->key), one = 1;
	u64 *deaths = bpf_map_lookup_elem(&site_deaths, &site);

	if (deaths)
		__sync_fetch_and_add(deaths, 1);
	else
		bpf_map_update_elem(&site_deaths, &site, &one, BPF_NOEXIST);
	bpf_map_delete_elem(&live_objects, &place);
}

WALKER int vacate(struct probe_thread *t, u64 address)
{
	const struct live_object *object =
		t ? bpf_map_lookup_elem(&live_objects, &(struct address_key){ t->epoch, address })
		  : NULL;

	if (object)
		bury(object);
	return 0;
}

/* Enters the thread's scratch object at the address. */
WALKER int keep_object(struct probe_thread *t, u64 address)
{
	if (!t)
		return 0;

	struct live_object copy = allocation_of(t)->object;

	copy.place = (struct address_key){ t->epoch, address };
	if (bpf_map_update_elem(&live_objects, &copy.place, &copy, BPF_ANY))
		__sync_fetch_and_add(&alloc_gaps.lost, 1);
	return 0;
}

/* True if its stack is to be taken. */
static __always_inline bool begin_allocation(struct probe_thread *t)
{
	struct allocation *allocation = allocation_of(t);

	if (allocation->is_open && allocation->is_sampled)
		__sync_fetch_and_add(&alloc_gaps.unseen, 1);
	allocation->is_open = true;
	allocation->is_sampled = false;
	allocation->klass = t->arguments[0];
	return one_in(settings.interval);
}

WALKER int sample_allocation(struct walk *w, struct probe_thread *t)
{
	if (!w || !t)
		return 0;

	u64 leaf = ask_runtime(HAS_ALLOCATIONS, 0, allocation_leaf, w, t->arguments[0],
			       t->arguments[1]);

	allocation_of(t)->is_sampled = probe_submit(w, t, leaf);
	probe_release(w, t);
	return 0;
}

WALKER int end_allocation(struct probe_thread *t)
{
	if (!t || !allocation_of(t)->is_open)
		return 0;

	struct allocation *allocation = allocation_of(t);
	struct live_object *object = &allocation->object;
	u64 address = t->arguments[0];
	s64 scale = settings.interval;

	allocation->is_open = false;
	vacate(t, address);

	struct walk *w = allocation->is_sampled ? probe_claim(t) : NULL;

	if (!w)
		return 0;
	object->key = t->key;
	object->has_survived = false;
	object->type = ask_runtime(HAS_LIVE_OBJECTS, 0, object_type, w, address);
	object->bytes =
		ask_runtime(HAS_LIVE_OBJECTS, 0, object_bytes, w, address, allocation->klass);
	ask_runtime(HAS_LIVE_OBJECTS, 0, read_collections, w, &object->seen);
	t->amount = (struct amount){ 1, { 0, 0, scale, scale * object->bytes } };
	add_count(&t->key, &t->amount);
	if (object->bytes)
		keep_object(t, address);
	else
		__sync_fetch_and_add(&alloc_gaps.unseen, 1);
	probe_release(w, t);
	return 0;
}

WALKER int move_object(struct probe_thread *t)
{
	if (!t)
		return 0;

	struct address_key from = { t->epoch, t->arguments[0] };
	const struct live_object *object = bpf_map_lookup_elem(&live_objects, &from);

	vacate(t, t->arguments[1]);
	if (!object)
		return 0;
	allocation_of(t)->object = *object;
	bpf_map_delete_elem(&live_objects, &from);
	return keep_object(t, t->arguments[1]);
}

struct review {
	struct walk *w;
	struct probe_thread *t;
};

static long review_object(__attribute__((unused)) void *map, __attribute__((unused)) void *key,
			  struct live_object *object, struct review *review)
{
	struct walk *w = review->w;
	struct probe_thread *t = review->t;
	const struct collections *now = &allocation_of(t)->now;

	if (object->place.epoch != t->epoch || object->seen.begun == now->begun)
		return 0;
	if (ask_runtime(HAS_LIVE_OBJECTS, 0, object_type, w, object->place.address) ==
	    object->type) {
		object->seen = *now;
		object->has_survived = true;
		return 0;
	}
	if (!t->arguments[0] && object->seen.compactions != now->compactions)
		__sync_fetch_and_add(&alloc_gaps.displaced, 1);
	bury(object);
	return 0;
}

WALKER int review_objects(struct probe_thread *t)
{
	struct walk *w = t ? probe_claim(t) : NULL;

	if (!w)
		return 0;
	if (ask_runtime(HAS_LIVE_OBJECTS, false, read_collections, w, &allocation_of(t)->now))
		bpf_for_each_map_elem(&live_objects, review_object, &(struct review){ w, t }, 0);
	probe_release(w, t);
	return 0;
}

SEC("uprobe")
int on_object(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (!t)
		return 0;
	if (t->role == PROBE_OBJECT_MADE)
		end_allocation(t);
	else if (t->role == PROBE_OBJECT_MOVED)
		move_object(t);
	else if (t->role == PROBE_COLLECTED)
		review_objects(t);
	else if (begin_allocation(t))
		sample_allocation(probe_walk(context, t, false), t);
	return 0;
}
