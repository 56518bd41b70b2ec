/* What the triggers for probes share: the state of a thread that hits them, and its accounts. */
#pragma once

#include "probe.h"
#include "sample/sample.h"

extern struct probe_meter probe_meter;

enum {
	/* As many as the hungriest event needs. */
	PROBE_STATE_WORDS = 327,
	NS_PER_US = 1000,
};

struct probe_thread {
	/* Of the present hit. */
	struct registers registers;
	u64 arguments[PROBE_ARGUMENTS];
	u32 role;
	u32 is_sparse;
	u64 epoch;
	/* What probe_count adds. */
	struct count_key key;
	struct amount amount;

	/* Not yet in the meter. */
	u64 hits;
	u64 walk_ns;
	u64 metered_cpu_ns;
	u64 walk_start;

	/* The event's own. It starts as zeros, and again with each exec. */
	u64 state[PROBE_STATE_WORDS];
};

DEFINE_HASH(probe_threads, u32, struct probe_thread, 0);

/* Defines name(t), which gives the thread's state as that type. */
#define DEFINE_PROBE_STATE(name, type)                                                             \
	_Static_assert(sizeof(type) <= sizeof(u64) * PROBE_STATE_WORDS, "it lives in the thread"); \
	static __always_inline type *name(struct probe_thread *t)                                  \
	{                                                                                          \
		return (type *)t->state;                                                           \
	}

/* follow.c: keeps the provisional sites to their budget. False once they are retired. */
int admit_provisional(void);

/* hit.c */

/* The filter. Makes the current thread's state if it has none, and meters the hit. */
int probe_admit(void);
/* Fills in the registers, role and arguments. False if the site is not known, or retired. */
int probe_read_site(struct probe_thread *t, u64 cookie);
/* Readies a walk for reading the thread's memory and runtime, but takes no stack. */
int probe_bind(struct walk *w, struct probe_thread *t);
/* Submits the walk's stack as that of t->key, with this leaf. False if it was lost. */
int probe_submit(struct walk *w, struct probe_thread *t, u64 leaf);
/* Adds t->amount to t->key, unless that has no stack. */
int probe_count(struct probe_thread *t);
/* A leaf for an argument, in the style that the user asked for. */
u64 argument_leaf(struct walk *w, u64 value);

/* Counts the walk, with t->arguments[0] for its leaf, and releases it. The walk may be NULL. */
int count_hit(struct walk *w, struct probe_thread *t, u64 weight, u64 second);

/* NULL if the current thread is no target. */
static __always_inline struct probe_thread *probe_current(void)
{
	if (!probe_admit())
		return NULL;
	return bpf_map_lookup_elem(&probe_threads, &(u32){ bpf_get_current_pid_tgid() });
}

/* The same at a probe in the target's code. */
static __always_inline struct probe_thread *probe_hit(void *context)
{
	struct probe_thread *t = probe_current();

	return t && probe_read_site(t, bpf_get_attach_cookie(context)) ? t : NULL;
}

/* At random, so that no rhythm of the target can fall in step with it. */
static __always_inline bool one_in(u32 interval)
{
	return interval <= 1 || bpf_get_prandom_u32() % interval == 0;
}

/* These two end with probe_release. */

static __always_inline struct walk *probe_walk(void *context, struct probe_thread *t,
					       bool with_kernel_frames)
{
	t->key.stack = 0;
	t->walk_start = bpf_ktime_get_ns();
	return walk_current(context, with_kernel_frames);
}

static __always_inline struct walk *probe_claim(struct probe_thread *t)
{
	struct walk *w = walk_claim();

	t->walk_start = bpf_ktime_get_ns();
	if (w)
		probe_bind(w, t);
	return w;
}

static __always_inline void probe_release(struct walk *w, struct probe_thread *t)
{
	/* A walk that took longer was preempted. */
	const u64 longest_ns = 200000;
	u64 took = bpf_ktime_get_ns() - t->walk_start;

	t->walk_ns += took < longest_ns ? took : longest_ns;
	walk_release(w);
}

/* The whole of a program that counts the hits of probes in the target. */
static __always_inline int count_probe_hit(void *context)
{
	struct probe_thread *t = probe_hit(context);

	if (t && one_in(settings.interval))
		count_hit(probe_walk(context, t, false), t, settings.interval, 0);
	return 0;
}

/* The difference of two of these is off by less than 1, as often up as down. */
static __always_inline u64 now_us(void)
{
	return bpf_ktime_get_ns() / NS_PER_US;
}

/* Cuts a word to the argument's width, and extends its sign. */
static __always_inline u64 extend_argument(const volatile struct probe_argument *argument, u64 word)
{
	u32 spare = (64U - 8 * argument->bytes) % 64;

	return argument->is_signed ? (u64)((s64)(word << spare) >> spare) : word << spare >> spare;
}
