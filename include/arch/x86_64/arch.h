/*
 * The registers and conventions of x86-64. Of the registers, shared code knows only REGISTER_SP and
 * REGISTER_COUNT.
 */
#pragma once

#include "types.h"

/* DWARF's numbering. */
enum {
	REGISTER_AX,
	REGISTER_DX,
	REGISTER_CX,
	REGISTER_BX,
	REGISTER_SI,
	REGISTER_DI,
	REGISTER_BP,
	REGISTER_SP,
	REGISTER_R8,
	REGISTER_R9,
	REGISTER_R10,
	REGISTER_R11,
	REGISTER_R12,
	REGISTER_R13,
	REGISTER_R14,
	REGISTER_R15,
	REGISTER_COUNT,
	REGISTER_RETURN_ADDRESS = REGISTER_COUNT,
};

enum {
	/* R12 to R15, which a call preserves, as it does BX and BP. */
	HIGH_REGISTERS = 4,
	PRESERVED_REGISTERS = 2 + HIGH_REGISTERS,
};

struct registers {
	u64 pc;
	/* In a caller's frame only SP, BP and BX are known, and what preserved_register gives. */
	u64 general[REGISTER_COUNT];
	/* A bit for each of R12 to R15 that holds not its value but where that was saved, or 0. */
	u64 spilled;
	/* fsbase: the thread's control block, with its thread-local storage. */
	u64 thread_pointer;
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

/* Opcode FF with 2 in the reg field of ModRM, that many bytes before the end of the code. */
static inline bool indirect_call_at(u64 code, u32 length)
{
	return (code >> (64 - 8 * length) & 0x38ff) == 0x10ff;
}

/* Of the eight bytes before an address. */
static inline bool ends_in_call(u64 code)
{
	return (code >> 24 & 0xff) == 0xe8 || indirect_call_at(code, 2) ||
	       indirect_call_at(code, 3) || indirect_call_at(code, 4) ||
	       indirect_call_at(code, 6) || indirect_call_at(code, 7);
}

enum {
	PAGE_BYTES = 4096,
	/* A leaf function may keep its caller's registers this far below SP. */
	RED_ZONE_BYTES = 128,
	USER_ADDRESS_BITS = 47,
	/* How many of a function's integer arguments are in registers. */
	ARGUMENT_REGISTERS = 6,
};
