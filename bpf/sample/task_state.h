/* What a task is doing, by the kernel's own account. These take a task that the verifier tracks. */
#pragma once

#include "arch_task.h"
#include "walk/waits.h"

static __always_inline bool runs_user_code(struct task_struct *task)
{
	return !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER));
}

static __always_inline s64 system_call_of(struct task_struct *task)
{
	s64 call = call_number(saved_registers(task));

	return runs_user_code(task) && call >= 0 ? call : NO_SYSTEM_CALL;
}

/* An enum thread_state, for a task that is off the CPU or is leaving it. */
static __always_inline u32 state_off_cpu(struct task_struct *task)
{
	const struct pt_regs *saved = saved_registers(task);
	u32 state = task->__state;

	if (!(state & ~TASK_WAKING))
		return STATE_RUNNABLE;
	return state_in_kernel(state, system_call_of(task), call_argument(saved, 1),
			       call_argument(saved, 2));
}

/* It goes up each time that the task leaves a CPU. */
static __always_inline u64 switches_of(struct task_struct *task)
{
	return task->nvcsw + task->nivcsw;
}
