/* What every trigger does: filter, walk the current thread, and count its stack. */
#pragma once

#include "arch_task.h"
#include "sample/slot.h"
#include "sample/target.h"
#include "walk/dispatch.h"

/* Pushes the kernel addresses that bpf_get_stack left in w->scratch. */
int push_kernel_frames(struct walk *w, u32 count);
/* Sends what user space lacks of the stack. Its id, or 0 after counting the loss. */
u64 submit_frames(struct walk *w);
/* It may be called long after the walk, for the id of any stack that was submitted. */
int add_count(const struct count_key *key, const struct amount *amount);

/* All the CPUs that run a process read its entry, so that is written only if it has to be. */
static __always_inline void note_changed_runtime(const struct walk *w,
						 struct tracked_process *process, u32 run)
{
	const struct bound_runtime *runtime = run ? &w->set_aside[run] : &w->runtime;

	for (u32 i = 0; i < MAX_RUNTIMES; i++)
		if (w->hints[i].file == runtime->place.file &&
		    mapping_contains(&runtime->mapping, w->hints[i].address))
			return;
	note_runtime(process, runtime->place.file, runtime->place.address);
}

static __always_inline void walk_task(struct walk *w, struct task_struct *task,
				      struct tracked_process *process)
{
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER))
		return;
	w->address_space = (u64)task->mm;
	/* During exec the registers are the old program's and the memory may be the new one's. */
	if (!w->address_space || BPF_CORE_READ_BITFIELD_PROBED(task, in_execve)) {
		walk_push(w, RAW_MARK, w->address_space ? MARK_EXEC : MARK_EXIT, 0);
		w->stack.native_count = 1;
	} else if (!copy_user_registers(task, &w->stack.registers)) {
		w->stack.native_end = END_32_BIT;
	} else {
		__builtin_memcpy(w->hints, process->runtimes, sizeof(w->hints));
		walk_user_stack(w);
		for (u32 i = 0; i < MAX_RUNTIMES && w->stack.runs[i].place.file; i++)
			note_changed_runtime(w, process, i);
	}
}

/*
 * Walks the current thread. NULL if it is no target, or the sample is lost; else the caller ends
 * with walk_release. Inlined, because only the entry program may pass its context to a helper.
 */
static __always_inline struct walk *walk_current(void *context, bool with_kernel_frames)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct tracked_process *process = find_current_target(task);
	struct walk *w = process ? walk_claim() : NULL;

	if (!w)
		return NULL;
	walk_reset(w, process->epoch);
	w->context = process->context;
	describe_current_thread(task, &w->stack.thread);
	if (with_kernel_frames) {
		long bytes = bpf_get_stack(context, w->scratch, MAX_KERNEL_FRAMES * sizeof(u64), 0);

		push_kernel_frames(w, bytes > 0 ? bytes / sizeof(u64) : 0);
	}
	walk_task(w, task, process);
	return w;
}

/*
 * Submits the walk's stack, and counts one sample with two values. The entry program's stack is
 * part of every chain of calls, so the key and the amount are kept off it.
 */
int count_walk(struct walk *w, u64 leaf, s64 first, s64 second);

/* True if the current thread was walked. */
static __always_inline bool take_sample(void *context, bool with_kernel_frames, s64 value)
{
	struct walk *w = walk_current(context, with_kernel_frames);

	if (w) {
		count_walk(w, 0, value, 0);
		walk_release(w);
	}
	return w != NULL;
}
