/* What a traced thread's instruction did, on arm64. The code is the word at its pc. */
#pragma once

#include <sys/syscall.h>

#include "arch_instructions.h"
#include "arch_replay.h"

enum {
	/* Of a hardware breakpoint: enabled, in user space, on all four bytes. */
	BREAK_ON_INSTRUCTION = 0x1e5
};

/* brk, with any number. */
static inline bool is_breakpoint(u64 code)
{
	return (code & 0xffe0001f) == 0xd4200000;
}

static inline void pass_breakpoint(int tid)
{
	struct ptrace_registers stopped;

	ptrace_read_registers(tid, &stopped);
	stopped.user.pc += INSTRUCTION_BYTES;
	ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS,
	       &(struct iovec){ &stopped.user, sizeof(stopped.user) });
}

/* An exclusive store fails after any stop, and the branch that follows it then tries again. */
static inline u64 unsteppable_bytes(u64 code)
{
	return (code & 0x3fe00000) == 0x08000000 ? 2 * INSTRUCTION_BYTES : 0;
}

static inline bool is_signal_return(const struct registers *before, u64 code)
{
	return is_system_call(code) && before->general[REGISTER_X8] == SYS_rt_sigreturn;
}

/* Go resumes a goroutine with a jump. */
static inline bool may_return(u64 code)
{
	return is_return(code) || is_indirect_jump(code);
}

/* At a function's first instruction. */
static inline u64 return_address_at_entry(__attribute__((unused)) int tid,
					  const struct registers *now)
{
	return now->general[REGISTER_LR];
}

static inline bool has_called(int tid, const struct registers *before,
			      __attribute__((unused)) const struct registers *now)
{
	return is_call(ptrace(PTRACE_PEEKDATA, tid, before->pc, NULL));
}

/* The processor's own, which no other thread meets. An address of 0 takes it out. */
static inline bool set_breakpoint(int tid, u64 address)
{
	/* struct user_hwdebug_state, up to its first breakpoint. */
	u64 state[] = { 0, address, address ? BREAK_ON_INSTRUCTION : 0 };

	return !ptrace(PTRACE_SETREGSET, tid, (long)NT_ARM_HW_BREAK,
		       &(struct iovec){ state, sizeof(state) });
}

static inline u64 stopped_system_call(const struct ptrace_registers *stopped)
{
	return stopped->user.general[REGISTER_X8];
}
