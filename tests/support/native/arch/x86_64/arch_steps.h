/* What a traced thread's instruction did, on x86-64. The code is the word at its pc. */
#pragma once

#include <sys/syscall.h>

#include "arch_replay.h"

enum {
	BREAKPOINT = 0xcc,
	RETURN = 0xc3,
	REP_RETURN = 0xc3f3,
	/* With which Go resumes a goroutine. */
	JUMP_TO_BX = 0xe3ff,
	SYSTEM_CALL = 0x050f,
	MAX_INSTRUCTION_BYTES = 15,
};

static inline bool is_breakpoint(u64 code)
{
	return (u8)code == BREAKPOINT;
}

/* The thread is already past it. */
static inline void pass_breakpoint(__attribute__((unused)) int tid)
{
}

static inline u64 unsteppable_bytes(__attribute__((unused)) u64 code)
{
	return 0;
}

static inline bool is_signal_return(const struct registers *before, u64 code)
{
	return (u16)code == SYSTEM_CALL && before->general[REGISTER_AX] == SYS_rt_sigreturn;
}

static inline bool may_return(u64 code)
{
	return (u8)code == RETURN || (u16)code == REP_RETURN || (u16)code == JUMP_TO_BX;
}

/* At a function's first instruction. */
static inline u64 return_address_at_entry(int tid, const struct registers *now)
{
	return ptrace(PTRACE_PEEKDATA, tid, now->general[REGISTER_SP], NULL);
}

static inline bool has_called(int tid, const struct registers *before, const struct registers *now)
{
	if (now->general[REGISTER_SP] != before->general[REGISTER_SP] - 8)
		return false;

	u64 top = return_address_at_entry(tid, now), length = top - before->pc;

	return length && length <= MAX_INSTRUCTION_BYTES && top != now->pc &&
	       ends_in_call(ptrace(PTRACE_PEEKDATA, tid, top - 8, NULL));
}

/* The processor's own, which no other thread meets. An address of 0 takes it out. */
static inline bool set_breakpoint(int tid, u64 address)
{
	return !ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, u_debugreg[0]), address) &&
	       !ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, u_debugreg[7]),
		       (long)(address != 0));
}

static inline u64 stopped_system_call(const struct ptrace_registers *stopped)
{
	return stopped->user.orig_rax;
}
