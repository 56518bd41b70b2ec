/* A task's user registers, as the kernel saved them when it was entered. */
#pragma once

#include "arch.h"
#include "prelude.h"

enum {
	CODE_SEGMENT_32_BIT = 0x23,
	/* bpf_user_pt_regs_t, with which a perf event's context begins. */
	SAMPLE_REGISTER_WORDS = 21,
	SAMPLE_CODE_SEGMENT = 17,
	PRIVILEGE_MASK = 3,
};

/* struct bpf_perf_event_data */
struct perf_sample {
	u64 registers[SAMPLE_REGISTER_WORDS];
	u64 period;
	u64 address;
};

static __always_inline bool interrupted_kernel(const struct perf_sample *sample)
{
	return !(sample->registers[SAMPLE_CODE_SEGMENT] & PRIVILEGE_MASK);
}

static __always_inline const struct pt_regs *saved_registers(struct task_struct *task)
{
	return (const struct pt_regs *)bpf_task_pt_regs(task);
}

static __always_inline bool is_32_bit(const struct pt_regs *saved)
{
	return (u16)saved->cs == CODE_SEGMENT_32_BIT;
}

/* Negative outside a system call. */
static __always_inline s64 call_number(const struct pt_regs *saved)
{
	return (s64)saved->orig_ax;
}

/* The first to the fourth. They are still there when the call ends. */
static __always_inline u64 call_argument(const struct pt_regs *saved, u32 n)
{
	return n == 1 ? saved->di : n == 2 ? saved->si : n == 3 ? saved->dx : saved->r10;
}

static __always_inline u64 call_result(const struct pt_regs *saved)
{
	return saved->ax;
}

/* False for a thread that runs 32-bit code. */
static inline bool copy_user_registers(struct task_struct *task, struct registers *out)
{
	const struct pt_regs *saved = saved_registers(task);

	out->pc = saved->ip;
	out->general[REGISTER_AX] = saved->ax;
	out->general[REGISTER_DX] = saved->dx;
	out->general[REGISTER_CX] = saved->cx;
	out->general[REGISTER_BX] = saved->bx;
	out->general[REGISTER_SI] = saved->si;
	out->general[REGISTER_DI] = saved->di;
	out->general[REGISTER_BP] = saved->bp;
	out->general[REGISTER_SP] = saved->sp;
	out->general[REGISTER_R8] = saved->r8;
	out->general[REGISTER_R9] = saved->r9;
	out->general[REGISTER_R10] = saved->r10;
	out->general[REGISTER_R11] = saved->r11;
	out->general[REGISTER_R12] = saved->r12;
	out->general[REGISTER_R13] = saved->r13;
	out->general[REGISTER_R14] = saved->r14;
	out->general[REGISTER_R15] = saved->r15;
	out->thread_pointer = task->thread.fsbase;
	out->interrupted = true;
	/*
	 * Interrupts and faults leave -1 where a system call leaves its number. The call also
	 * leaves pc in CX, so they differ once the kernel has set up a signal's handler.
	 */
	out->in_system_call = call_number(saved) >= 0 && saved->cx == saved->ip;
	return !is_32_bit(saved);
}
