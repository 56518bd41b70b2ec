/* Reads the A64 instructions that frames and addresses are made with, for BPF and for the host. */
#pragma once

#include "arch.h"

#define DECODER static inline __attribute__((always_inline))

enum {
	INSTRUCTION_BYTES = 4,
	/* Where an instruction cannot name SP, its number means this. */
	REGISTER_ZERO = 31,
};

DECODER u32 code_field(u32 code, u32 lowest, u32 bits)
{
	return code >> lowest & ((1U << bits) - 1);
}

DECODER s64 code_signed_field(u32 code, u32 lowest, u32 bits)
{
	return (s64)((u64)code << (64 - lowest - bits)) >> (64 - bits);
}

/* Rd, or the Rt of a load or store. */
DECODER u32 code_rd(u32 code)
{
	return code_field(code, 0, 5);
}

DECODER u32 code_rn(u32 code)
{
	return code_field(code, 5, 5);
}

DECODER u32 code_rm(u32 code)
{
	return code_field(code, 16, 5);
}

/* nop, bti, paciasp, autiasp and their kin. */
DECODER bool is_hint(u32 code)
{
	return (code & 0xfffff01f) == 0xd503201f;
}

/* svc */
DECODER bool is_system_call(u32 code)
{
	return (code & 0xffe0001f) == 0xd4000001;
}

/* bl */
DECODER bool is_direct_call(u32 code)
{
	return (code & 0xfc000000) == 0x94000000;
}

/* blr Rn, with or without authentication. */
DECODER bool is_indirect_call(u32 code)
{
	return (code & 0xfefff000) == 0xd63f0000;
}

DECODER bool is_call(u32 code)
{
	return is_direct_call(code) || is_indirect_call(code);
}

/* b */
DECODER bool is_direct_jump(u32 code)
{
	return (code & 0xfc000000) == 0x14000000;
}

/* br Rn, with or without authentication. */
DECODER bool is_indirect_jump(u32 code)
{
	return (code & 0xfefff000) == 0xd61f0000;
}

/* ret, retaa, retab */
DECODER bool is_return(u32 code)
{
	return (code & 0xfffff000) == 0xd65f0000;
}

/* tbz, tbnz */
DECODER bool is_branch_on_bit(u32 code)
{
	return (code & 0x7e000000) == 0x36000000;
}

/* Those, b.cond, cbz and cbnz. */
DECODER bool is_branch(u32 code)
{
	return (code & 0xff000000) == 0x54000000 || (code & 0x7c000000) == 0x34000000;
}

/* Of a direct call, a direct jump or a branch at that address. */
DECODER u64 branch_target(u32 code, u64 address)
{
	s64 instructions = !is_branch(code)         ? code_signed_field(code, 0, 26)
			   : is_branch_on_bit(code) ? code_signed_field(code, 5, 14)
						    : code_signed_field(code, 5, 19);

	return address + instructions * INSTRUCTION_BYTES;
}

/* adr, adrp */
DECODER bool is_address(u32 code)
{
	return (code & 0x1f000000) == 0x10000000;
}

DECODER bool is_page_address(u32 code)
{
	return is_address(code) && code >> 31;
}

/* What one of those, at that address, puts in Rd. */
DECODER u64 address_made(u32 code, u64 address)
{
	u64 distance = code_signed_field(code, 5, 19) * 4 + code_field(code, 29, 2);

	return is_page_address(code) ? (address & ~0xfffULL) + (distance << 12)
				     : address + distance;
}

/* add or sub Xd, Xn, #constant, which is also how SP is moved. It sets no flags. */
DECODER bool is_add_constant(u32 code)
{
	return (code & 0xbf800000) == 0x91000000;
}

DECODER s64 constant_added(u32 code)
{
	s64 value = code_field(code, 10, 12) << 12 * code_field(code, 22, 1);

	return code_field(code, 30, 1) ? -value : value;
}

/* mov Xd, Xm */
DECODER bool is_move(u32 code)
{
	return (code & 0xffe0ffe0) == 0xaa0003e0;
}

/* movz, movn */
DECODER bool is_move_constant(u32 code)
{
	return (code & 0x3f800000) == 0x12800000;
}

/* movk */
DECODER bool is_move_part(u32 code)
{
	return (code & 0x7f800000) == 0x72800000;
}

/* What one of those three leaves in a register that held this. */
DECODER u64 constant_moved(u32 code, u64 before)
{
	u32 shift = 16 * code_field(code, 21, 2);
	u64 value = (u64)code_field(code, 5, 16) << shift;

	if (is_move_part(code))
		value |= before & ~(0xffffULL << shift);
	else if (!code_field(code, 30, 1))
		value = ~value;
	return code >> 31 ? value : (u32)value;
}

/* A load or store of Rt, or of a pair, at Rn and a constant. */
struct memory_access {
	/* From the base as it was before. */
	s32 offset;
	/* What is added to the base. */
	s32 moves_base;
	/* Of each register. */
	u8 bytes;
	u8 base, first, second;
	bool is_load, is_pair, is_vector;
};

/* The mode is 1 to move the base after the access, and 3 to move it before. */
DECODER void set_indexing(struct memory_access *access, s64 constant, u32 mode)
{
	access->offset = mode == 1 ? 0 : (s32)constant;
	access->moves_base = mode & 1 ? (s32)constant : 0;
}

/* False for any other instruction, exclusive and atomic ones and those with an index among them. */
DECODER bool decode_access(u32 code, struct memory_access *access)
{
	u32 size = code_field(code, 30, 2), operation = code_field(code, 22, 2);
	bool is_vector = code_field(code, 26, 1);

	*access = (struct memory_access){ .base = code_rn(code),
					  .first = code_rd(code),
					  .is_vector = is_vector };
	if ((code & 0x3a000000) == 0x28000000) {
		access->is_pair = true;
		access->is_load = operation & 1;
		access->second = code_field(code, 10, 5);
		access->bytes = 4 << (is_vector ? size : size >> 1);
		set_indexing(access, code_signed_field(code, 15, 7) * access->bytes,
			     code_field(code, 23, 2));
		return size != 3;
	}
	access->is_load = is_vector ? operation & 1 : operation != 0;
	access->bytes = is_vector && operation & 2 ? 16 : 1 << size;
	/* A prefetch. */
	if (!is_vector && size == 3 && operation == 2)
		return false;
	if ((code & 0x3b000000) == 0x39000000) {
		access->offset = (s32)code_field(code, 10, 12) * access->bytes;
		return true;
	}
	set_indexing(access, code_signed_field(code, 12, 9), code_field(code, 10, 2));
	return (code & 0x3b200000) == 0x38000000;
}
