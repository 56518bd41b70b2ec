/*
 * The registers and conventions of arm64. Of the registers, shared code knows only REGISTER_SP and
 * REGISTER_COUNT.
 */
#pragma once

#include "types.h"

/* DWARF's numbering, which is that of the instructions. */
enum {
	REGISTER_X0,
	REGISTER_X1,
	REGISTER_X2,
	REGISTER_X8 = 8,
	REGISTER_X16 = 16,
	REGISTER_X19 = 19,
	REGISTER_X28 = 28,
	REGISTER_FP,
	/* The link register, where a call leaves the return address. */
	REGISTER_LR,
	REGISTER_SP,
	REGISTER_COUNT,
};

enum {
	/* X19 to X28, which a call preserves, as it does FP. */
	HIGH_REGISTERS = REGISTER_X28 - REGISTER_X19 + 1,
	PRESERVED_REGISTERS = HIGH_REGISTERS + 1,
};

struct registers {
	u64 pc;
	/* In a caller's frame only SP and FP are known, and what preserved_register gives. */
	u64 general[REGISTER_COUNT];
	/* A bit for each of X19 to X28 that holds not its value but where that was saved, or 0. */
	u64 spilled;
	/* While SP has this value, it is only the lowest that it can be: see step_by_frame_pointer.
	 */
	u64 guessed_sp;
	/* While pc has this value, LR is known even in a caller's frame. */
	u64 linked_pc;
	/* TPIDR_EL0: thread-local storage lies above it, and the thread's own structure below. */
	u64 thread_pointer;
	/* The bits above the process's addresses, where a return address may have a signature. */
	u64 signature_bits;
	/* The frame was stopped at pc, with all its registers; otherwise pc is a return address. */
	u32 interrupted;
	/* It was stopped by the system call just before pc. */
	u32 in_system_call;
};

/* In the frame's current instruction. A call may be its function's last, with pc beyond it. */
static inline u64 code_address(const struct registers *registers)
{
	return registers->pc - (!registers->interrupted || registers->in_system_call);
}

/* For any return address, whether it is from the link register or from the stack. */
static inline u64 without_signature(const struct registers *registers, u64 address)
{
	return address & ~registers->signature_bits;
}

enum {
	/* The smallest page. The running kernel's may be 16 or 64 KiB. */
	PAGE_BYTES = 4096,
	/* None in C. Go keeps its caller's FP in the word below SP. */
	RED_ZONE_BYTES = 16,
	USER_ADDRESS_BITS = 48,
	/* How many of a function's integer arguments are in registers. */
	ARGUMENT_REGISTERS = 8,
};
