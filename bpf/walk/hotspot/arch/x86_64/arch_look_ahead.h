/* What looking ahead keeps of an x86-64. It is a part of look_ahead.h. */
#pragma once

enum {
	MAX_INSTRUCTION_BYTES = 15,
	CODE_BUFFER_BYTES = 128,
	/* The fewest bytes of a conditional jump. */
	BRANCH_BYTES = 2,
	/* Opcodes that follow 0F have this added. Those of VEX, EVEX and longer escapes are OTHER.
	 */
	ESCAPED_OPCODE = 0x100,
	OTHER_OPCODE = 0x200,
	/* The opcode whose ModRM picks one of these. */
	INDIRECT = 0xff,
	INDIRECT_CALL = 2,
	INDIRECT_JUMP = 4,
	INDIRECT_PUSH = 6,
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
	/* Registers as instructions number them, which is not as DWARF does. */
	CODED_CX = 1,
	CODED_SP = 4,
	CODED_BP = 5,
	CODED_R13 = 13,
	/* For an address that is more than a register and a displacement. */
	NO_BASE = REGISTER_COUNT,
};

struct instruction {
	u32 opcode, rex;
	/* From ModRM. If in_memory, rm is the address's base. */
	u32 reg, rm, in_memory;
	s32 displacement, immediate;
	/* An operand-size prefix. */
	u32 is_short;
};

struct look_ahead {
	u64 registers[REGISTER_COUNT];
	/* At the start. It may be the SP of the interpreter's caller. */
	u64 first_r13;
	/* The opcode that last moved SP. */
	u64 moved_by;

	struct instruction instruction;
	u64 code_address;
	/* The index of the next byte to decode. */
	u64 at;
	u8 code[CODE_BUFFER_BYTES];
};

/* decode.c. The first gives what the second needs to know. */

u32 hotspot_decode_opcode(struct walk *w);
int hotspot_decode_operands(struct walk *w, u32 form);

/* Sets the instruction from the code, and moves past it. False if it is not one. */
static ALWAYS_INLINE bool hotspot_decode(struct walk *w)
{
	return hotspot_decode_operands(w, hotspot_decode_opcode(w));
}

/* effects.c */

/* Does what the instruction does to the stack. False if SP is no longer known. */
int hotspot_apply_instruction(struct walk *w);
