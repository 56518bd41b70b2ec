/* -e usdt: counts hits, or times pairs of probes, from a BEGIN to the same thread's END. */
#include "event/usdt.h"
#include "probe/hit.h"

enum {
	MAX_OPEN_PAIRS = 64
};

struct open_pair {
	/* 0 for a free place. */
	u64 start_ns;
	u64 stack_pointer;
	/* The thread's charged_us at the start. */
	u64 charged_us;
	/* 0 for a pair that the interval left out. */
	u64 stack;
	u64 leaf;
};

struct pairs {
	/* All the time that the thread's closed pairs have been given. */
	u64 charged_us;
	struct open_pair open[MAX_OPEN_PAIRS];
};

DEFINE_PROBE_STATE(pairs_of, struct pairs)

static __always_inline struct open_pair *pair_at(struct probe_thread *t, u32 index)
{
	return &pairs_of(t)->open[bounded(index, MAX_OPEN_PAIRS)];
}

/*
 * An exception can skip an END, and fibers interleave their pairs. So an END prefers the latest
 * BEGIN that ran in the same native frame, and otherwise takes the latest of all.
 */
WALKER u64 pair_fitness(struct probe_thread *t, u32 index)
{
	if (!t)
		return 0;

	const struct open_pair *pair = pair_at(t, index);
	bool same_frame = pair->stack_pointer == t->registers.general[REGISTER_SP];

	/* For a BEGIN: a free place, or else the oldest. */
	if (t->role == PROBE_BEGIN)
		return ~pair->start_ns;
	return pair->start_ns ? pair->start_ns | (u64)same_frame << 63 : 0;
}

struct search {
	struct probe_thread *t;
	u64 fitness;
	u32 index;
};

static long try_pair(u32 index, struct search *best)
{
	u64 fitness = pair_fitness(best->t, index);

	if (fitness > best->fitness) {
		best->fitness = fitness;
		best->index = index;
	}
	return 0;
}

static __always_inline struct open_pair *fittest_pair(struct probe_thread *t)
{
	struct search best = { t };

	bpf_loop(MAX_OPEN_PAIRS, try_pair, &best, 0);
	return pair_at(t, best.index);
}

WALKER int begin_pair(struct walk *w, struct probe_thread *t)
{
	if (!t)
		return 0;
	t->key.stack = 0;
	if (w) {
		probe_submit(w, t, argument_leaf(w, t->arguments[0]));
		probe_release(w, t);
	}
	*fittest_pair(t) =
		(struct open_pair){ bpf_ktime_get_ns(), t->registers.general[REGISTER_SP],
				    pairs_of(t)->charged_us, t->key.stack, t->key.leaf };
	return 0;
}

WALKER int end_pair(struct probe_thread *t)
{
	u64 now = now_us();
	struct open_pair *pair = t ? fittest_pair(t) : NULL;

	if (!pair || !pair->start_ns)
		return 0;

	s64 scale = settings.interval;
	s64 whole = (s64)(now - pair->start_ns / NS_PER_US);
	s64 nested = (s64)(pairs_of(t)->charged_us - pair->charged_us);
	s64 own = whole > nested ? whole - nested : 0;

	pairs_of(t)->charged_us += own;
	pair->start_ns = 0;
	t->key.stack = pair->stack;
	t->key.leaf = pair->leaf;
	t->amount = (struct amount){ 1, { own * scale, scale, whole * scale } };
	return probe_count(t);
}

SEC("uprobe")
int on_pair(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (t && t->role == PROBE_END)
		end_pair(t);
	else if (t && one_in(settings.interval))
		begin_pair(probe_walk(context, t, false), t);
	else if (t)
		begin_pair(NULL, t);
	return 0;
}

SEC("uprobe")
int on_usdt(void *context)
{
	return count_probe_hit(context);
}
