/* The registers of a thread that ptrace has stopped, and where the replays are, on arm64. */
#pragma once

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "arch.h"

#define REPLAY_FOLDER "tests/data/replays/arch/arm64"
/* A pattern for those that have one. */
#define REPLAYED_BUILDS "-debian$|^python-3\\.(9|12|14t)$|^java-25-trixie$"

/* The kernel's own layouts, which never change, so replays hold them as they are. */
struct ptrace_registers {
	struct {
		u64 general[REGISTER_COUNT];
		u64 pc, pstate;
	} user;
	u64 thread_pointer;
	struct {
		u64 data, code;
	} signature_bits;
};

static inline bool ptrace_read_set(int tid, long set, void *to, size_t bytes)
{
	return ptrace(PTRACE_GETREGSET, tid, set, &(struct iovec){ to, bytes }) == 0;
}

static inline bool ptrace_read_registers(int tid, struct ptrace_registers *out)
{
	/* This fails where the processor signs nothing. */
	out->signature_bits.data = out->signature_bits.code = 0;
	ptrace_read_set(tid, NT_ARM_PAC_MASK, &out->signature_bits, sizeof(out->signature_bits));
	return ptrace_read_set(tid, NT_PRSTATUS, &out->user, sizeof(out->user)) &&
	       ptrace_read_set(tid, NT_ARM_TLS, &out->thread_pointer, sizeof(out->thread_pointer));
}

static inline struct registers registers_in_system_call(const struct ptrace_registers *stopped)
{
	struct registers registers = {
		.pc = stopped->user.pc,
		.thread_pointer = stopped->thread_pointer,
		.signature_bits = stopped->signature_bits.code,
		.interrupted = true,
		.in_system_call = true,
	};

	memcpy(registers.general, stopped->user.general, sizeof(registers.general));
	return registers;
}
