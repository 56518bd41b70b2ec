/* What the garbage collector is doing, and so how long an address goes on meaning one object. */
#include "walk/ruby/ruby.h"

enum {
	/* How far minor_gc_count and major_gc_count lie before objspace.profile.count. */
	MINOR_COUNT_DISTANCE = 56,
	MAJOR_COUNT_DISTANCE = 48,
};

/* The flag is the process's. The collector holds its ractor's GVL, and the VM's lock if any does.
 */
static inline bool is_collector(struct walk *w, u64 ec, u64 thread)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 ractor = read_u64(w, thread + at->thread_ractor);
	u64 lock_owner = read_u64(w, ruby_state(w)->vm + at->vm_lock_owner);

	return read_u64(w, ractor + at->ractor_running_ec) == ec &&
	       (!lock_owner || lock_owner == ractor);
}

static inline void set_ages(struct walk *w, u64 count_address)
{
	struct ruby_state *state = ruby_state(w);
	u64 count = read_u64(w, count_address);
	u64 major = read_u64(w, count_address - MAJOR_COUNT_DISTANCE);

	state->young_age = state->old_age = 2 * count;
	/* The sum shows that these really are the two counts. */
	if (major + read_u64(w, count_address - MINOR_COUNT_DISTANCE) == count)
		state->old_age = 2 * major + 1;
}

WALKER int ruby_observe_gc(struct walk *w, u64 ec, u64 thread)
{
	if (!w)
		return 0;

	const struct ruby_gc_offsets *gc = &ruby_layout(w)->gc;
	struct ruby_state *state = ruby_state(w);

	state->may_remember = false;
	state->young_age = state->old_age = ~0U;
	if (!gc->objspace)
		return 0;

	u64 objspace = read_u64(w, state->vm + gc->objspace);
	u64 flags = read_unsigned(w, objspace + gc->flags, 1);
	u32 mode = flags & MODE_MASK;
	bool collecting = flags >> gc->during_gc_bit & 1;

	set_ages(w, objspace + gc->count);
	/* What is alive during marking may yet be freed, or moved, by this same collection. */
	state->may_remember =
		!w->fault && !collecting && (mode == MODE_NONE || mode == MODE_SWEEPING);
	if (!collecting || !is_collector(w, ec, thread))
		return 0;
	if (mode != MODE_NONE)
		walk_push(w, RAW_MARK, mode == MODE_MARKING ? MARK_MARKING : MARK_SWEEPING, 0);
	return walk_push(w, RAW_MARK, MARK_GC, 0);
}
