/* Keeps each thread's time by state, and decides which of its waits are walked. */
#include "clocks.h"
#include "target.h"

const volatile struct clock_settings clock_settings = { 0 };
/* While the threads that were there before are being found: when the recording began. */
volatile u64 clocks_began = 0;

enum {
	/* Heat halves with each era, of 134 ms. */
	ERA_SHIFT = 27,
	/* Past such a heat, waits are picked at random: about 500 and 2,000 a second. */
	THREAD_HEAT = 100,
	CPU_HEAT = 400,
};

/* All zeros. A clock is too large for the stack. */
DEFINE_ARRAY(blank_clock, struct thread_clock, 0);
DEFINE_MAP(cpu_heat, BPF_MAP_TYPE_PERCPU_ARRAY, 0, u32, sizeof(struct heat), 0);

WALKER int clock_begin(u64 task, u32 state, u32 flags, u64 switches)
{
	struct task_struct *address = (struct task_struct *)task;

	if (!find_target(address) || BPF_CORE_READ(address, flags) & PF_EXITING || find_clock(task))
		return false;

	const struct thread_clock *blank = bpf_map_lookup_elem(&blank_clock, &(u32){ 0 });

	if (!blank || bpf_map_update_elem(&thread_clocks, &task, blank, BPF_NOEXIST)) {
		count_loss(LOST_THREAD);
		return false;
	}

	struct thread_clock *clock = find_clock(task);
	u64 now = bpf_ktime_get_ns();

	if (!clock)
		return false;
	clock->span.type = RECORD_EVENT;
	clock->span.state = state;
	clock->span.flags = flags;
	clock->span.task = task;
	clock->span.id = hash_mix(task, now);
	clock->span.start = flags & SPAN_FIRST && clocks_began ? clocks_began : now;
	clock->span.switches = switches;
	describe_thread(address, &clock->span.thread);
	clock->process = BPF_CORE_READ(address, tgid);
	clock->calm = true;
	clock->gvl.seen_empty = !(flags & SPAN_FIRST);
	return true;
}

static __always_inline bool send(void *record, u64 bytes, bool urgent)
{
	urgent = urgent || bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > RING_BYTES / 4;
	return !bpf_ringbuf_output(&ring, record, bytes,
				   urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline bool is_wanted(u32 state)
{
	return clock_settings.states >> state & 1;
}

static __always_inline bool is_worth_sending(const struct thread_clock *clock, u64 length)
{
	const struct span *span = &clock->span;

	if (clock_settings.timeline && (clock->calm || length >= LONG_SPAN_NS))
		return true;
	if (span->state == STATE_RUNNING)
		return span->stack;
	/* The wait of a new thread for its first CPU has no stack, and is like no other wait. */
	return (is_wanted(span->state) || span->flags & SPAN_UNINSPECTED) &&
	       (span->stack || length >= LONG_SPAN_NS || !span->switches);
}

WALKER int clock_close_span(struct thread_clock *clock, u64 end)
{
	/* Each CPU reads the time for itself. A clock that is being set up has no start yet. */
	if (!clock || !clock->span.start || end <= clock->span.start)
		return 0;

	struct span *span = &clock->span;
	u64 length = end - span->start;
	u64 state = opaque(span->state), class = opaque(length_class(state, length));

	if (state >= THREAD_STATES || class >= LENGTH_CLASSES)
		return 0;

	struct span_sum *unsent = &clock->unsent[state][class];
	bool sent = false;

	if (state == STATE_RUNNING)
		unsent->ns += length;
	span->end = end;
	if (is_worth_sending(clock, length)) {
		span->news = SPAN_ENDED;
		span->unsent = *unsent;
		sent = send(span, sizeof(*span), false);
	}
	if (!sent && state != STATE_RUNNING) {
		unsent->ns += length;
		unsent->spans++;
	}
	span->start = end;
	return 0;
}

static __always_inline void go_on_as(struct span *span, u32 state)
{
	if (state == STATE_RUNNING || span->state == STATE_RUNNING)
		span->stack = span->flags = 0;
	span->flags &= ~SPAN_UNINSPECTED;
	span->subject = 0;
	span->state = state;
}

/* A sleep during which the thread was put in the queue for the GVL is two spans. */
static __always_inline void split_at_queueing(struct thread_clock *clock, u64 now)
{
	u64 queued_at = clock->queued_at;

	clock->queued_at = 0;
	if (queued_at > clock->span.start && queued_at < now && is_blocked(clock->span.state) &&
	    clock->span.state != STATE_GVL) {
		clock_close_span(clock, queued_at);
		go_on_as(&clock->span, STATE_GVL);
	}
}

WALKER int clock_turn(struct thread_clock *clock, u32 state, u64 now)
{
	if (!clock)
		return 0;
	split_at_queueing(clock, now);
	clock_close_span(clock, now);
	if (state == STATE_RUNNING)
		clock->looked_at = now;
	go_on_as(&clock->span, state);
	return 0;
}

WALKER int clock_wake(struct thread_clock *clock, u64 now)
{
	if (!clock)
		return 0;
	split_at_queueing(clock, now);
	/* A thread cannot take a lock before it runs, and may then find it taken again. */
	if (clock->span.state == STATE_SLEEP || clock->span.state == STATE_IO)
		clock_turn(clock, STATE_RUNNABLE, now);
	return 0;
}

WALKER int clock_end(struct thread_clock *clock, u64 now)
{
	if (!clock)
		return 0;

	u64 task = clock->span.task;

	clock_turn(clock, STATE_RUNNING, now);
	note_runtime_exit(clock);
	clock->span.news = THREAD_ENDED;
	if (!send(clock, sizeof(*clock), false))
		count_loss(LOST_RING_FULL);
	bpf_map_delete_elem(&thread_clocks, &task);
	return 0;
}

/* At random, so that no rhythm of the target can fall in step with it. */
static __always_inline bool admit(struct heat *heat, u64 now, u32 limit)
{
	u32 era = now >> ERA_SHIFT, age = era - heat->era;
	u32 level = (age < 32 ? heat->level >> age : 0) + 1;

	*heat = (struct heat){ era, level };
	return level <= limit || bpf_get_prandom_u32() % level < limit;
}

WALKER int clock_may_walk(struct thread_clock *clock)
{
	u64 state = opaque(clock ? clock->span.state : THREAD_STATES);

	if (!clock || state >= THREAD_STATES ||
	    !admit(&clock->heats[state], clock->span.start, THREAD_HEAT))
		return false;

	struct heat *cpu = bpf_map_lookup_elem(&cpu_heat, &(u32){ 0 });

	return cpu && admit(cpu, clock->span.start, CPU_HEAT);
}

WALKER int clock_ask_for_walk(struct thread_clock *clock)
{
	if (!clock)
		return 0;
	clock->span.flags |= SPAN_WANTS_WALK;
	if (clock->span.start < clock->watched_until)
		return 0;
	clock->span.news = SPAN_TO_WATCH;
	if (send(&clock->span, sizeof(clock->span), true))
		clock->watched_until = clock->span.start + WATCH_NS;
	return 0;
}
