/* Which tasks are the target, and what the profiler's user calls them. */
#pragma once

#include "sample/maps.h"

/* The task's id in the profiler's PID namespace; 0 if it is outside that, or a CPU's idle task. */
u32 visible_id(u64 task);
/* The id that the task knows itself by. */
u32 own_id(u64 task);
int in_target_cgroup(u64 task);
/* Starts tracking the process that this task leads. True if it was not tracked before. */
int track_process(u64 leader, u32 awaits_exec);

static inline struct upid *id_at_level(struct pid *pid, u32 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       level * bpf_core_type_size(struct upid);
}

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

/* The first that a process runs keep their places. Any later one takes the last. */
static __always_inline void note_runtime(struct tracked_process *process, u64 file, u64 address)
{
	struct runtime_place *known = process->runtimes;

	for (u32 i = 1; i < MAX_RUNTIMES && known->file && known->file != file; i++)
		known++;
	*known = (struct runtime_place){ file, address };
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

	if (!process && settings.target != TARGET_PROCESSES && track_process((u64)leader, false))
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

/*
 * The same two for the current task, whose fields the verifier lets them load directly. A read
 * through a helper costs many times as much.
 */

static __always_inline struct tracked_process *find_current_target(struct task_struct *task)
{
	struct tracked_process *process = bpf_map_lookup_elem(&processes, &(u32){ task->tgid });

	if (settings.target == TARGET_CGROUP || !process ||
	    process->start_time != task->group_leader->start_time)
		return settings.target == TARGET_PROCESSES
			       ? NULL
			       : find_target((struct task_struct *)bpf_get_current_task());
	return control.recording && task->thread_pid && !process->awaits_exec ? process : NULL;
}

/* A target's task is known to be in the profiler's PID namespace. */
static __always_inline u32 id_of_target(struct task_struct *task)
{
	if (!control.namespace_level)
		return task->pid;

	struct upid *id = id_at_level(BPF_CORE_READ(task, thread_pid), control.namespace_level);

	return BPF_CORE_READ(id, nr);
}

static __always_inline void describe_current_thread(struct task_struct *task,
						    struct raw_thread *thread)
{
	struct task_struct *leader = task->group_leader;

	thread->pid = id_of_target(leader);
	thread->tid = id_of_target(task);
	/* The kernel pads a name with zeros. */
	__builtin_memcpy(thread->process_name, leader->comm, TASK_NAME_BYTES);
	__builtin_memcpy(thread->name, task->comm, TASK_NAME_BYTES);
	thread->cgroup = task->cgroups->dfl_cgrp->kn->id;
}
