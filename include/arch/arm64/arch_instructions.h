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

/* bti c, paciasp or pacibsp; or it lowers SP, by sub, by stp or by str. */
DECODER bool is_prologue(u32 code)
{
	return code == 0xd503245f || (code & 0xffffffbf) == 0xd503233f ||
	       (code & 0xff8003ff) == 0xd10003ff || (code & 0x3be003e0) == 0x29a003e0 ||
	       (code & 0xfbf00fe0) == 0xf8100fe0;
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

/* and, orr, eor or ands Rd, Rn, #constant */
DECODER bool is_logical_constant(u32 code)
{
	return (code & 0x1f800000) == 0x12000000;
}

/* That constant: a run of ones, rotated within an element that is repeated to fill the register. */
DECODER u64 logical_constant(u32 code)
{
	u32 widths = code_field(code, 22, 1) << 6 | (~code_field(code, 10, 6) & 0x3f), width = 64;

	while (width > 2 && !(widths & width))
		width /= 2;

	u32 rotation = code_field(code, 16, 6) & (width - 1);
	u64 ones = (2ULL << (code_field(code, 10, 6) & (width - 1))) - 1;
	u64 value = (ones >> rotation | ones << (width - rotation) % 64) & ~0ULL >> (64 - width);

	for (; width < 64; width *= 2)
		value |= value << width;
	return code >> 31 ? value : (u32)value;
}

/* The bit of a register whose number cannot mean SP. */
DECODER u32 general_bit(u32 number)
{
	return number == REGISTER_ZERO ? 0 : 1U << number;
}

DECODER u32 changed_by_access(u32 code)
{
	struct memory_access access;
	u32 first = general_bit(code_rd(code)), second = general_bit(code_field(code, 10, 5));
	bool is_vector = code_field(code, 26, 1), is_load = code_field(code, 22, 1);

	if (decode_access(code, &access))
		return (access.moves_base ? 1U << access.base : 0) |
		       (access.is_load && !is_vector ? first | (access.is_pair ? second : 0) : 0);
	/* Of the rest, only those of several vectors move their base. */
	if (is_vector)
		return (code & 0xbe800000) == 0x0c800000 ? 1U << code_rn(code) : 0;
	/* cas, and casp with the next register too. */
	if ((code & 0xbfa00000) == 0x08200000)
		return general_bit(code_rm(code)) | general_bit(code_rm(code) | 1);
	if ((code & 0x3fa00000) == 0x08a00000)
		return general_bit(code_rm(code));
	/* Exclusive and ordered ones. An exclusive store gives a status. */
	if ((code & 0x3f000000) == 0x08000000)
		return is_load                   ? first | second
		       : code_field(code, 23, 1) ? 0
						 : general_bit(code_rm(code));
	/* With an index, or ordered with an offset: stores, then prefetches of every form. */
	if ((code & 0x3fe00c00) == 0x38200800 || (code & 0x3fe00c00) == 0x19000000 ||
	    (code & 0xffc00000) == 0xf9800000 || (code & 0xffe00c00) == 0xf8800000 ||
	    (code & 0xffe00c00) == 0xf8a00800 || code >> 24 == 0xd8)
		return 0;
	return first;
}

/* A bit for each general register, SP too, that it writes. For a call that is only LR. */
DECODER u32 registers_changed(u32 code)
{
	u32 result = general_bit(code_rd(code));
	bool sets_flags = code_field(code, 29, 1);

	/* add and sub with a constant or an extended register, and logic with a constant, reach SP.
	 */
	if ((code & 0x1f000000) == 0x11000000 || (code & 0x1f200000) == 0x0b200000)
		return sets_flags ? result : 1U << code_rd(code);
	if (is_logical_constant(code))
		return code_field(code, 29, 2) == 3 ? result : 1U << code_rd(code);
	if ((code & 0x0a000000) == 0x08000000)
		return changed_by_access(code);
	if (is_call(code))
		return 1U << REGISTER_LR;
	/* Of branches and system instructions, mrs. */
	if ((code & 0x1c000000) == 0x14000000)
		return (code & 0xffe00000) == 0xd5200000 ? result : 0;
	/* The rest of those with a constant, and those on registers but for ccmp and ccmn. */
	if ((code & 0x1c000000) == 0x10000000 || (code & 0x0e000000) == 0x0a000000)
		return (code & 0x1fe00000) == 0x1a400000 ? 0 : result;
	/* From a vector: smov and umov; fmov and conversions, unless they go the other way. */
	if ((code & 0xbfe0ec00) == 0x0e002c00)
		return result;
	if ((code & 0x5f20fc00) == 0x1e200000 || (code & 0x5f200000) == 0x1e000000)
		return code_field(code, 17, 2) == 1 || code_field(code, 16, 3) == 7 ? 0 : result;
	/* SVE: addvl and addpl; rdvl, and the counts of elements. */
	if ((code & 0xffa0f800) == 0x04205000)
		return 1U << code_rd(code);
	return (code & 0xfffff800) == 0x04bf5000 || (code & 0xff20e000) == 0x0420e000 ? result : 0;
}
