/* Keeps each thread's time by state, and decides which of its waits are walked. */
#include "sample/target.h"
#include "scheduler/scheduler.h"

const volatile struct wait_settings wait_settings = { 0 };
/* While the threads that were there before are being found: when the recording began. */
volatile u64 recording_began = 0;

enum {
	/* A recent rate halves with each era, of 134 ms. */
	ERA_SHIFT = 27,
	/* Past such a rate, waits are picked at random: about 500 and 2,000 a second. */
	THREAD_RATE = 100,
	CPU_RATE = 400,
	/* A thread that waits less than about 20 times a second has long waits, and a budget of
	 * 10,000 that its kind shares. */
	SELDOM_RATE = 4,
	SELDOM_CPU_RATE = 2000,
};

/* All zeros. It is too large for the stack. */
DEFINE_ARRAY(blank_times, struct thread_times, 0);
DEFINE_MAP(cpu_rate, BPF_MAP_TYPE_PERCPU_ARRAY, 0, u32, sizeof(struct recent_rate), 0);

WALKER int times_begin(u64 task, u32 state, u32 flags, u64 switches)
{
	struct task_struct *address = (struct task_struct *)task;

	if (!find_target(address) || BPF_CORE_READ(address, flags) & PF_EXITING || find_times(task))
		return false;

	const struct thread_times *blank = bpf_map_lookup_elem(&blank_times, &(u32){ 0 });

	if (!blank || bpf_map_update_elem(&thread_times, &task, blank, BPF_NOEXIST)) {
		count_loss(LOST_THREAD);
		return false;
	}

	struct thread_times *times = find_times(task);
	u64 now = bpf_ktime_get_ns();

	if (!times)
		return false;
	times->slice.type = RECORD_EVENT;
	times->slice.state = state;
	times->slice.flags = flags;
	times->slice.task = task;
	times->slice.id = hash_mix(task, now);
	times->slice.start = flags & SLICE_FIRST && recording_began ? recording_began : now;
	times->slice.switches = switches;
	describe_thread(address, &times->slice.thread);
	times->process = BPF_CORE_READ(address, tgid);
	times->calm = true;
	times->gvl.seen_empty = !(flags & SLICE_FIRST);
	return true;
}

static __always_inline bool is_wanted(u32 state)
{
	return wait_settings.states >> state & 1;
}

static __always_inline bool is_worth_sending(const struct thread_times *times, u64 length)
{
	const struct raw_slice *slice = &times->slice;

	if (wait_settings.timeline && (times->calm || length >= LONG_SLICE_NS))
		return true;
	if (slice->state == STATE_RUNNING)
		return slice->stack;
	/* The wait of a new thread for its first CPU has no stack, and is like no other wait. */
	return (is_wanted(slice->state) || slice->flags & SLICE_UNINSPECTED) &&
	       (slice->stack || length >= LONG_SLICE_NS || !slice->switches);
}

static __always_inline int times_close_slice(struct thread_times *times, u64 end)
{
	/* Each CPU reads the time for itself. A new thread's slice may have no start yet. */
	if (!times->slice.start || end <= times->slice.start)
		return 0;

	struct raw_slice *slice = &times->slice;
	u64 length = end - slice->start;
	u64 state = opaque(slice->state), class = opaque(length_class(state, length));

	if (state >= THREAD_STATES || class >= LENGTH_CLASSES)
		return 0;

	struct slice_sum *unsent = &times->unsent[state][class];
	bool sent = false;

	if (state == STATE_RUNNING)
		unsent->ns += length;
	slice->end = end;
	if (is_worth_sending(times, length)) {
		slice->news = SLICE_ENDED;
		slice->unsent = *unsent;
		sent = ring_send(slice, sizeof(*slice), false);
	}
	if (!sent && state != STATE_RUNNING) {
		unsent->ns += length;
		unsent->slices++;
	}
	slice->start = end;
	return 0;
}

static __always_inline void go_on_as(struct raw_slice *slice, u32 state)
{
	if (state == STATE_RUNNING || slice->state == STATE_RUNNING)
		slice->stack = slice->flags = 0;
	slice->flags &= ~SLICE_UNINSPECTED;
	slice->subject = 0;
	slice->state = state;
}

/* A sleep during which the thread was put in the queue for the GVL is two slices. */
static __always_inline void split_at_queueing(struct thread_times *times, u64 now)
{
	u64 queued_at = times->queued_at;

	times->queued_at = 0;
	if (queued_at > times->slice.start && queued_at < now && is_blocked(times->slice.state) &&
	    times->slice.state != STATE_GVL) {
		times_close_slice(times, queued_at);
		go_on_as(&times->slice, STATE_GVL);
	}
}

WALKER int times_turn(struct thread_times *times, u32 state, u64 now)
{
	if (!times)
		return 0;
	split_at_queueing(times, now);
	times_close_slice(times, now);
	if (state == STATE_RUNNING)
		times->looked_at = now;
	go_on_as(&times->slice, state);
	return 0;
}

WALKER int times_wake(struct thread_times *times, u64 now)
{
	if (!times)
		return 0;
	split_at_queueing(times, now);
	/* A thread cannot take a lock before it runs, and may then find it taken again. */
	if (times->slice.state == STATE_SLEEP || times->slice.state == STATE_IO)
		times_turn(times, STATE_RUNNABLE, now);
	return 0;
}

WALKER int times_end(struct thread_times *times, u64 now)
{
	if (!times)
		return 0;

	u64 task = times->slice.task;

	times_turn(times, STATE_RUNNING, now);
	note_runtime_exit(times);
	times->slice.news = THREAD_ENDED;
	if (!ring_send(times, sizeof(*times), false))
		count_loss(LOST_RING_FULL);
	bpf_map_delete_elem(&thread_times, &task);
	return 0;
}

/* At random, so that no rhythm of the target can fall in step with it. */
static __always_inline bool admit(struct recent_rate *rate, u64 now, u32 limit)
{
	u32 era = now >> ERA_SHIFT, age = era - rate->era;
	u32 level = (age < 32 ? rate->level >> age : 0) + 1;

	*rate = (struct recent_rate){ era, level };
	return level <= limit || bpf_get_prandom_u32() % level < limit;
}

WALKER int times_may_walk(struct thread_times *times)
{
	u64 state = opaque(times ? times->slice.state : THREAD_STATES);

	if (!times || state >= THREAD_STATES ||
	    !admit(&times->rates[state], times->slice.start, THREAD_RATE))
		return false;

	u32 is_seldom = times->rates[state].level <= SELDOM_RATE;
	struct recent_rate *cpu = bpf_map_lookup_elem(&cpu_rate, &is_seldom);

	return cpu && admit(cpu, times->slice.start, is_seldom ? SELDOM_CPU_RATE : CPU_RATE);
}

WALKER int times_ask_for_walk(struct thread_times *times)
{
	if (!times)
		return 0;
	times->slice.flags |= SLICE_WANTS_WALK;
	if (times->slice.start < times->watched_until)
		return 0;
	times->slice.news = SLICE_TO_WATCH;
	if (ring_send(&times->slice, sizeof(times->slice), true))
		times->watched_until = times->slice.start + WATCH_NS;
	return 0;
}
