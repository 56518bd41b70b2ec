/* Which tasks are the target, and what the profiler's user calls them. */
#pragma once

#include "walk/walk.h"

/* The task's id in the profiler's PID namespace; 0 if it is outside that, or a CPU's idle task. */
u32 visible_id(u64 task);
/* The id that the task knows itself by. */
u32 own_id(u64 task);
int in_target_cgroup(u64 task);
/* Starts tracking the process that this task leads. True if it was not tracked before. */
int track_process(u64 leader, u64 runtime_address, u32 awaits_exec);

/* The verifier lets no pointer that it tracks into the functions above, only a plain address. */
static inline struct task_struct *untracked(struct task_struct *task)
{
	struct task_struct *address = NULL;

	bpf_probe_read_kernel(&address, sizeof(address), &task);
	return address;
}

static inline struct tracked_process *find_tracked(struct task_struct *leader)
{
	u32 key = BPF_CORE_READ(leader, tgid);
	struct tracked_process *process = bpf_map_lookup_elem(&processes, &key);

	return process && process->start_time == BPF_CORE_READ(leader, start_time) ? process : NULL;
}

/* These take an untracked task. */

/* The filter. Nothing of a task is read, beyond its ids, unless this gives its process. */
static inline struct tracked_process *find_target(struct task_struct *task)
{
	if (!control.recording || !visible_id((u64)task) ||
	    (settings.target == TARGET_CGROUP && !in_target_cgroup((u64)task)))
		return NULL;

	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	struct tracked_process *process = find_tracked(leader);

	if (!process && settings.target != TARGET_PROCESSES && track_process((u64)leader, 0, false))
		process = find_tracked(leader);
	return process && !process->awaits_exec ? process : NULL;
}

static inline void describe_thread(struct task_struct *task, struct raw_thread *thread)
{
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);

	*thread = (struct raw_thread){ visible_id((u64)leader), visible_id((u64)task) };
	BPF_CORE_READ_STR_INTO(&thread->process_name, leader, comm);
	BPF_CORE_READ_STR_INTO(&thread->name, task, comm);
	thread->cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id);
}
