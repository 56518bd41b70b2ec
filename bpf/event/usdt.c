/* -e usdt: counts hits, or times pairs of probes, from a BEGIN to the same thread's END. */
#include "event/usdt.h"
#include "probe/hit.h"

enum {
	MAX_OPEN_PAIRS = 64,
	/* A thread's name, and the marks of a collection. */
	MAX_FRAMES_BEFORE_LEAF = 3,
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

/* The open pair that is nested in no other. It alone gets whole_time, so that none counts twice. */
struct outermost_pair {
	/* 0 if there is none. */
	u64 start_ns;
	u64 stack_pointer;
	u64 stack;
	/* The language's function that began it, and how far that is from the root; or zeros. */
	u64 function;
	u64 depth;
	/* The time of the pairs that have ended in it. */
	u64 nested_us;
};

struct pairs {
	/* All the time that the thread's closed pairs have been given. */
	u64 charged_us;
	struct outermost_pair outermost;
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

/* By its distance from the root, from 1. NULL if there is none, or if it is no function's. */
static __always_inline const struct raw_frame *language_frame(const struct walk *w, u64 depth)
{
	u64 index = opaque(w->frame_count - depth);

	if (!depth || depth > w->stack.language_count || index >= FRAME_ROOM)
		return NULL;
	return w->frames[index].kind == RAW_LANGUAGE ? &w->frames[index] : NULL;
}

/* 0 if the stack has no language frames. */
WALKER u64 language_depth(struct walk *w)
{
	for (u32 i = 0; w && i <= MAX_FRAMES_BEFORE_LEAF; i++)
		if (language_frame(w, (u64)w->stack.language_count - i))
			return w->stack.language_count - i;
	return 0;
}

/* An exception may have skipped its END. Then the thread is no longer below its BEGIN. */
WALKER int is_in_outermost(struct walk *w, struct probe_thread *t)
{
	if (!t || !pairs_of(t)->outermost.start_ns)
		return false;

	const struct outermost_pair *outer = &pairs_of(t)->outermost;
	u64 stack_pointer = t->registers.general[REGISTER_SP];

	if (w && outer->depth) {
		const struct raw_frame *frame = language_frame(w, outer->depth);

		return frame && frame->id == outer->function && language_depth(w) > outer->depth;
	}
	if (stack_pointer == outer->stack_pointer)
		return !t->key.stack || t->key.stack != outer->stack;
	return stack_pointer < outer->stack_pointer;
}

/* True if the BEGIN is of a new outermost pair. All but its start_ns is then filled in. */
WALKER int renew_outermost(struct walk *w, struct probe_thread *t)
{
	if (!t || is_in_outermost(w, t))
		return false;

	u64 depth = language_depth(w);
	const struct raw_frame *leaf = w ? language_frame(w, depth) : NULL;

	pairs_of(t)->outermost = (struct outermost_pair){
		.stack_pointer = t->registers.general[REGISTER_SP],
		.stack = t->key.stack,
		.function = leaf ? leaf->id : 0,
		.depth = depth,
	};
	return true;
}

WALKER int begin_pair(struct walk *w, struct probe_thread *t)
{
	if (!t)
		return 0;
	t->key.stack = 0;
	if (w)
		probe_submit(w, t, argument_leaf(w, t->arguments[0]));

	bool is_outermost = renew_outermost(w, t);

	if (w)
		probe_release(w, t);

	struct open_pair *pair = fittest_pair(t);

	*pair = (struct open_pair){ bpf_ktime_get_ns(), t->registers.general[REGISTER_SP],
				    pairs_of(t)->charged_us, t->key.stack, t->key.leaf };
	if (is_outermost)
		pairs_of(t)->outermost.start_ns = pair->start_ns;
	return 0;
}

/* The whole_time of a pair that ends. A nested one hands its own time on to the outermost. */
static __always_inline s64 whole_time(struct outermost_pair *outer, u64 start_ns, s64 own)
{
	if (!outer->start_ns || start_ns < outer->start_ns)
		return own;
	outer->nested_us += own;
	if (start_ns > outer->start_ns)
		return 0;
	outer->start_ns = 0;
	return (s64)outer->nested_us;
}

WALKER int end_pair(struct probe_thread *t)
{
	u64 now = now_us();
	struct open_pair *pair = t ? fittest_pair(t) : NULL;

	if (!pair || !pair->start_ns)
		return 0;

	s64 scale = settings.interval;
	s64 elapsed = (s64)(now - pair->start_ns / NS_PER_US);
	s64 nested = (s64)(pairs_of(t)->charged_us - pair->charged_us);
	s64 own = elapsed > nested ? elapsed - nested : 0;
	s64 whole = whole_time(&pairs_of(t)->outermost, pair->start_ns, own);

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
