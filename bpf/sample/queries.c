/* Programs that user space runs to ask the kernel something. */
#include "arch_task.h"
#include "sample/slot.h"
#include "sample/target.h"
#include "sample/task_state.h"

/*
 * The id of the file that is mapped at args[0], in the address space args[1] or else the caller's.
 * stat cannot give it: on overlayfs and btrfs it reports another device and inode than the mapping
 * has.
 */
SEC("raw_tp")
int identify_file(struct bpf_raw_tracepoint_args *context)
{
	u64 address = context->args[0], space = context->args[1];
	struct walk *w = walk_claim();

	control.identified_file = NO_FILE;
	if (!w)
		return 0;
	w->address_space = space ?: (u64)bpf_get_current_task_btf()->mm;
	if (env_find_mapping(w, address))
		control.identified_file = w->mapping.file;
	walk_release(w);
	return 0;
}

SEC("iter/task")
int find_address_space(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	u64 space = task ? (u64)BPF_CORE_READ(untracked(task), mm) : 0;

	if (space)
		bpf_seq_write(context->meta->seq, &space, sizeof(space));
	return 0;
}

DEFINE_ARRAY(snapshot_space, struct thread_snapshot, 1);

/* Where each living thread of the target is now. */
SEC("iter/task")
int snapshot_threads(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct thread_snapshot *snapshot = bpf_map_lookup_elem(&snapshot_space, &(u32){ 0 });

	if (!task || !snapshot || task->flags & PF_EXITING)
		return 0;

	struct task_struct *address = untracked(task);
	const struct tracked_process *process = find_tracked(BPF_CORE_READ(address, group_leader));

	if (!process || (settings.target == TARGET_CGROUP && !in_target_cgroup((u64)address)))
		return 0;
	describe_thread(address, &snapshot->thread);
	snapshot->own_tid = own_id((u64)address);
	snapshot->epoch = process->epoch;
	snapshot->switches = switches_of(task);
	snapshot->state = task->on_cpu ? STATE_RUNNING : state_off_cpu(task);
	snapshot->system_call = system_call_of(task);
	snapshot->end = END_WHOLE;
	snapshot->walkable = task->mm && runs_user_code(task);
	if (snapshot->walkable && !copy_user_registers(task, &snapshot->registers)) {
		snapshot->end = END_32_BIT;
		snapshot->walkable = false;
	}

	long bytes = bpf_get_task_stack(task, snapshot->kernel_frames,
					sizeof(snapshot->kernel_frames), 0);

	snapshot->kernel_count = bytes > 0 ? bytes / sizeof(u64) : 0;
	bpf_seq_write(context->meta->seq, snapshot, sizeof(*snapshot));
	return 0;
}
