/* The set of target processes: adopted at the start, then followed through fork, exec and exit. */
#include "sample/target.h"

#include <bpf/bpf_tracing.h>

enum {
	MAX_CGROUP_DEPTH = 64,
	MAX_ANCESTORS = 128,
};

WALKER u32 visible_id(u64 task)
{
	struct pid *pid = BPF_CORE_READ((struct task_struct *)task, thread_pid);
	struct upid *id = id_at_level(pid, control.namespace_level);

	if (!pid || BPF_CORE_READ(pid, level) < control.namespace_level ||
	    (u64)BPF_CORE_READ(id, ns) != control.namespace)
		return 0;
	return BPF_CORE_READ(id, nr);
}

WALKER u32 own_id(u64 task)
{
	struct pid *pid = BPF_CORE_READ((struct task_struct *)task, thread_pid);
	struct upid *id = id_at_level(pid, BPF_CORE_READ(pid, level));

	return BPF_CORE_READ(id, nr);
}

WALKER int in_target_cgroup(u64 task)
{
	struct cgroup *cgroup = BPF_CORE_READ((struct task_struct *)task, cgroups, dfl_cgrp);

	for (u32 depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; depth++) {
		if (BPF_CORE_READ(cgroup, kn, id) == settings.cgroup_id)
			return true;
		cgroup = (struct cgroup *)BPF_CORE_READ(cgroup, self.parent);
	}
	return false;
}

static inline u64 new_epoch(u32 key)
{
	return hash_mix(bpf_ktime_get_ns(), (u64)key << 40);
}

WALKER int track_process(u64 leader, u32 awaits_exec)
{
	struct task_struct *task = (struct task_struct *)leader;
	u32 key = BPF_CORE_READ(task, tgid);
	struct tracked_process process = {
		.start_time = BPF_CORE_READ(task, start_time),
		.epoch = new_epoch(key),

		.awaits_exec = awaits_exec,
	};

	if (find_tracked(task))
		return false;
	if (bpf_map_update_elem(&processes, &key, &process, BPF_ANY)) {
		count_loss(LOST_PROCESS);
		return false;
	}
	__sync_fetch_and_add(&control.living, 1);
	return true;
}

static inline void note_if_exited(struct task_struct *task)
{
	struct tracked_process *process = find_tracked(BPF_CORE_READ(task, group_leader));

	if (!process || BPF_CORE_READ(task, signal, live.counter) ||
	    __sync_val_compare_and_swap(&process->exited, false, true))
		return;
	if (__sync_fetch_and_add(&control.living, -1) == 1 && settings.target == TARGET_PROCESSES)
		wake_user_space();
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *parent = (struct task_struct *)context->args[0];
	struct task_struct *child = (struct task_struct *)context->args[1];

	if (BPF_CORE_READ(child, group_leader) != child)
		return 0;

	const struct tracked_process *process = find_tracked(BPF_CORE_READ(parent, group_leader));

	struct tracked_process *heir =
		process && track_process((u64)child, false) ? find_tracked(child) : NULL;

	if (heir)
		__builtin_memcpy(heir->runtimes, process->runtimes, sizeof(heir->runtimes));
	return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (struct task_struct *)context->args[0];
	struct tracked_process *process = find_tracked(task);

	if (process) {
		process->epoch = new_epoch(BPF_CORE_READ(task, tgid));
		__builtin_memset(process->runtimes, 0, sizeof(process->runtimes));
		process->awaits_exec = false;
	}
	return 0;
}

SEC("raw_tp/sched_process_exit")
int on_exit(struct bpf_raw_tracepoint_args *context)
{
	note_if_exited((struct task_struct *)context->args[0]);
	return 0;
}

/* Not at exit: a process uses the CPU after that, to give back its memory. */
SEC("raw_tp/sched_process_free")
int on_free(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (struct task_struct *)context->args[0];
	u32 key = BPF_CORE_READ(task, tgid);
	const struct tracked_process *process =
		(u32)BPF_CORE_READ(task, pid) == key ? find_tracked(task) : NULL;

	if (process && !process->is_named)
		bpf_map_delete_elem(&processes, &key);
	return 0;
}

/* The value in wanted_pids of the task or its nearest ancestor there, or -1. */
WALKER int find_wanted_ancestor(u64 leader)
{
	for (u32 depth = 0; depth < MAX_ANCESTORS; depth++) {
		u32 pid = visible_id(leader);
		const u32 *awaits_exec = bpf_map_lookup_elem(&wanted_pids, &pid);

		if (!pid)
			break;
		if (awaits_exec)
			return *awaits_exec != 0;
		leader =
			(u64)BPF_CORE_READ((struct task_struct *)leader, real_parent, group_leader);
	}
	return -1;
}

/* Tracks and lists the target's present processes. It visits only the reader's PID namespace. */
SEC("iter/task")
int adopt_processes(struct bpf_iter__task *context)
{
	struct task_struct *task = untracked(context->task);

	if (!task)
		return 0;

	bool running = !BPF_CORE_READ(task, __state);

	if (BPF_CORE_READ(task, group_leader) != task && !running)
		return 0;
	task = BPF_CORE_READ(task, group_leader);

	int wanted = settings.target == TARGET_PROCESSES ? find_wanted_ancestor((u64)task) : false;

	if (wanted < 0 || (settings.target == TARGET_CGROUP && !in_target_cgroup((u64)task)))
		return 0;

	struct adopted_process adopted = { visible_id((u64)task), BPF_CORE_READ(task, tgid),
					   running };

	track_process((u64)task, wanted);

	struct tracked_process *process = find_tracked(task);

	if (process && bpf_map_lookup_elem(&wanted_pids, &(u32){ adopted.pid }))
		process->is_named = true;
	note_if_exited(task);
	if (!(BPF_CORE_READ(task, flags) & PF_KTHREAD))
		bpf_seq_write(context->meta->seq, &adopted, sizeof(adopted));
	return 0;
}

/* Run by user space, to learn its own PID namespace. */
SEC("raw_tp")
int locate_profiler(__attribute__((unused)) void *context)
{
	struct pid *pid = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), thread_pid);
	u32 level = BPF_CORE_READ(pid, level);
	struct upid *id = id_at_level(pid, level);

	control.namespace_level = level;
	control.namespace = (u64)BPF_CORE_READ(id, ns);
	return 0;
}

/* Run by user space. Writing the whole entry from there would race with the process's exit. */
SEC("raw_tp")
int add_runtime(struct bpf_raw_tracepoint_args *context)
{
	struct tracked_process *process =
		bpf_map_lookup_elem(&processes, &(u32){ context->args[0] });

	if (process)
		note_runtime(process, context->args[1], context->args[2]);
	return 0;
}
