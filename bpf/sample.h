/* What every trigger does: filter, walk the current thread, and count its stack. */
#pragma once

#include "registers_x86_64.h"
#include "slot.h"
#include "target.h"
#include "walk/dispatch.h"

/* Pushes the kernel addresses that bpf_get_stack left in w->scratch. */
int push_kernel_frames(struct walk *w, u32 count);
/* Sends what user space lacks of the stack, and adds the value to its count. */
int submit_stack(struct walk *w, u64 value);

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
		walk_user_stack(w, process->runtime_address);
		if (w->stack.runtime_file)
			process->runtime_address = w->stack.runtime_address;
	}
}

/* Inlined, because only the entry program may pass its context to a helper. */
static __always_inline void take_sample(void *context, bool with_kernel_frames, u64 value)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	struct tracked_process *process = find_target(task);
	int slot = process ? slot_claim() : -1;
	struct walk *w = slot >= 0 ? slot_walk(slot) : NULL;

	if (!w)
		return;
	walk_reset(w, process->epoch);
	describe_thread(task, &w->stack.thread);
	if (with_kernel_frames) {
		long bytes = bpf_get_stack(context, w->scratch, MAX_KERNEL_FRAMES * sizeof(u64), 0);

		push_kernel_frames(w, bytes > 0 ? bytes / sizeof(u64) : 0);
	}
	walk_task(w, bpf_get_current_task_btf(), process);
	submit_stack(w, value);
	slot_release(slot);
}
