/* The registers of a thread that ptrace has stopped, and where the replays are, on x86-64. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "arch.h"

#define REPLAY_FOLDER "tests/data/replays/arch/x86_64"
/* A pattern for those that have one. */
#define REPLAYED_BUILDS "."

/* The kernel's own layout, which never changes, so replays hold it as it is. */
struct ptrace_registers {
	struct user_regs_struct user;
};

static inline bool ptrace_read_registers(int tid, struct ptrace_registers *registers)
{
	return ptrace(PTRACE_GETREGS, tid, NULL, &registers->user) == 0;
}

static inline struct registers registers_in_system_call(const struct ptrace_registers *stopped)
{
	const struct user_regs_struct *r = &stopped->user;

	return (struct registers){
		.pc = r->rip,
		.general = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8,
			     r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 },
		.thread_pointer = r->fs_base,
		.interrupted = true,
		.in_system_call = true,
	};
}
