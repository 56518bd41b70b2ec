/* Tells user space where probes must be attached, in new threads and code, and when some must go.
 */
#include "probe/hit.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 0);
} probe_notices SEC(".maps");

/*
 * The budget of provisional sites. A burst costs about 0.3 s, and is all that a short program needs
 * for a fine profile. The steady rate of 25,000 hits a second costs about 5% of a core.
 */
enum {
	BURST_HITS = 150000,
	NS_FOR_A_HIT = 40 * NS_PER_US,
};

/* Unlike find_target, it holds before the recording starts, and for a command before its exec. */
static __always_inline bool is_probed(struct task_struct *task)
{
	if (!visible_id((u64)task) || BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_EXITING))
		return false;
	if (settings.target == TARGET_CGROUP)
		return in_target_cgroup((u64)task);
	return settings.target == TARGET_EVERYTHING ||
	       find_tracked(BPF_CORE_READ(task, group_leader));
}

static __always_inline struct listed_thread list_thread(struct task_struct *task)
{
	u64 leader = (u64)BPF_CORE_READ(task, group_leader);

	return (struct listed_thread){ visible_id(leader), visible_id((u64)task) };
}

static __always_inline int notify(struct task_struct *task, enum notice_kind kind)
{
	if (!is_probed(task))
		return 0;

	struct listed_thread thread = list_thread(task);
	struct process_notice notice = { kind, thread.pid, thread.tid, 0, bpf_ktime_get_ns() };

	if (bpf_ringbuf_output(&probe_notices, &notice, sizeof(notice), 0))
		__sync_fetch_and_add(&probe_meter.lost_notices, 1);
	return 0;
}

static __always_inline bool has_perf_events(struct task_struct *task)
{
	struct task_struct___6_1 *old = (void *)task;

	if (bpf_core_field_exists(old->perf_event_ctxp[1]))
		return BPF_CORE_READ(old, perf_event_ctxp[1]);
	return BPF_CORE_READ(task, perf_event_ctxp);
}

/* Attached after on_fork, which has then begun to track the child. */
SEC("raw_tp/sched_process_fork")
int on_probed_fork(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *child = (struct task_struct *)context->args[1];

	return BPF_CORE_READ(child, group_leader) == child ? notify(child, NOTICE_FORK) : 0;
}

SEC("raw_tp/sched_process_exec")
int on_probed_exec(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (struct task_struct *)context->args[0];

	return notify(task, has_perf_events(task) ? NOTICE_NEW_CODE : NOTICE_UNPROBED);
}

/* In the dynamic loader, where it tells debuggers that it has mapped libraries. */
SEC("uprobe")
int on_libraries_changed(__attribute__((unused)) void *context)
{
	return notify((struct task_struct *)bpf_get_current_task(), NOTICE_NEW_CODE);
}

WALKER int admit_provisional(void)
{
	/* The budget is shared by all CPUs, so a hit is charged to it only now and then. */
	const u64 hits = 32;

	if (probe_meter.has_retired || !one_in(hits))
		return !probe_meter.has_retired;

	u64 now = bpf_ktime_get_ns(), until = probe_meter.spent_until_ns;
	u64 debt_ns = (until > now ? until - now : 0) + hits * NS_FOR_A_HIT;

	probe_meter.spent_until_ns = now + debt_ns;
	if (debt_ns > (u64)BURST_HITS * NS_FOR_A_HIT) {
		probe_meter.has_retired = true;
		notify((struct task_struct *)bpf_get_current_task(), NOTICE_RETIRED);
	}
	return true;
}

SEC("iter/task")
int list_probed_threads(struct bpf_iter__task *context)
{
	struct task_struct *task = untracked(context->task);

	if (!task || !is_probed(task))
		return 0;

	struct listed_thread thread = list_thread(task);

	bpf_seq_write(context->meta->seq, &thread, sizeof(thread));
	return 0;
}
