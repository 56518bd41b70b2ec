/* A task's user registers, as the kernel saved them when it was entered. */
#pragma once

#include "arch.h"
#include "prelude.h"

enum {
	/* In pstate. */
	MODE_32_BIT = 0x10,
	EXCEPTION_LEVEL_MASK = 0xc,
	/* bpf_user_pt_regs_t, with which a perf event's context begins. */
	SAMPLE_REGISTER_WORDS = 34,
	SAMPLE_STATE = 33,
};

/* struct bpf_perf_event_data */
struct perf_sample {
	u64 registers[SAMPLE_REGISTER_WORDS];
	u64 period;
	u64 address;
};

static __always_inline bool interrupted_kernel(const struct perf_sample *sample)
{
	return sample->registers[SAMPLE_STATE] & EXCEPTION_LEVEL_MASK;
}

static __always_inline const struct pt_regs *saved_registers(struct task_struct *task)
{
	return (const struct pt_regs *)bpf_task_pt_regs(task);
}

static __always_inline bool is_32_bit(const struct pt_regs *saved)
{
	return saved->pstate & MODE_32_BIT;
}

/* Negative outside a system call. */
static __always_inline s64 call_number(const struct pt_regs *saved)
{
	return saved->syscallno;
}

/* The first to the fourth. When the call ends, its result takes the first one's register. */
static __always_inline u64 call_argument(const struct pt_regs *saved, u32 n)
{
	return n == 1   ? saved->orig_x0
	       : n == 2 ? saved->regs[1]
	       : n == 3 ? saved->regs[2]
			: saved->regs[3];
}

static __always_inline u64 call_result(const struct pt_regs *saved)
{
	return saved->regs[0];
}

/* False for a thread that runs 32-bit code. */
static inline bool copy_user_registers(struct task_struct *task, struct registers *out)
{
	const struct pt_regs *saved = saved_registers(task);

	/* SP follows X30 there too. */
	bpf_probe_read_kernel(out->general, sizeof(out->general), saved);
	out->pc = saved->pc;
	/* The kernel notes it as the thread leaves a CPU, so it is stale from exec until then. */
	out->thread_pointer = task->thread.uw.tp_value;
	out->signature_bits = -BPF_CORE_READ((struct mm_struct___size *)task->mm, task_size);
	out->interrupted = true;
	/* A new program has none of the registers of the execve that it is still in. */
	out->in_system_call =
		call_number(saved) >= 0 && call_number(saved) == (s32)out->general[REGISTER_X8];
	return !is_32_bit(saved);
}
